// The part of CANN's public API that examples use. runtime.py gives the functions their effect.
#ifndef NPU_STANDIN_ACL_H
#define NPU_STANDIN_ACL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define ACLNN_API
#define ACL_FUNC_VISIBILITY
#define ACL_DEPRECATED_MESSAGE(message)

typedef int aclError;
typedef int32_t aclnnStatus;
typedef uint16_t aclFloat16;
typedef void* aclrtContext;
typedef void* aclrtEvent;
typedef void* aclrtStream;
typedef struct aclBoolArray aclBoolArray;
typedef struct aclFloatArray aclFloatArray;
typedef struct aclIntArray aclIntArray;
typedef struct aclOpExecutor aclOpExecutor;
typedef struct aclScalar aclScalar;
typedef struct aclScalarList aclScalarList;
typedef struct aclTensor aclTensor;
typedef struct aclTensorList aclTensorList;

static const int ACL_SUCCESS = 0, ACL_ERROR_NONE = 0, OK = 0;
static const int ACL_ERROR_INVALID_PARAM = 100000, ACL_ERROR_UNINITIALIZE = 100001;
static const int ACL_ERROR_REPEAT_INITIALIZE = 100002, ACL_ERROR_BAD_ALLOC = 200000;
static const int ACL_ERROR_INTERNAL_ERROR = 500000, ACL_ERROR_FAILURE = 500001;

typedef enum {
  ACL_DT_UNDEFINED = -1, ACL_FLOAT, ACL_FLOAT16, ACL_INT8, ACL_INT32, ACL_UINT8,
  ACL_INT16 = 6, ACL_UINT16, ACL_UINT32, ACL_INT64, ACL_UINT64, ACL_DOUBLE, ACL_BOOL, ACL_STRING,
  ACL_COMPLEX64 = 16, ACL_COMPLEX128, ACL_BF16 = 27, ACL_INT4 = 29, ACL_UINT1,
  ACL_COMPLEX32 = 33, ACL_HIFLOAT8, ACL_FLOAT8_E5M2, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E8M0,
  ACL_FLOAT6_E3M2, ACL_FLOAT6_E2M3, ACL_FLOAT4_E2M1, ACL_FLOAT4_E1M2
} aclDataType;

typedef enum {
  ACL_FORMAT_UNDEFINED = -1, ACL_FORMAT_NCHW, ACL_FORMAT_NHWC, ACL_FORMAT_ND, ACL_FORMAT_NC1HWC0,
  ACL_FORMAT_FRACTAL_Z, ACL_FORMAT_NC1HWC0_C04 = 12, ACL_FORMAT_HWCN = 16, ACL_FORMAT_NDHWC = 27,
  ACL_FORMAT_FRACTAL_NZ = 29, ACL_FORMAT_NCDHW, ACL_FORMAT_NDC1HWC0 = 32, ACL_FRACTAL_Z_3D,
  ACL_FORMAT_NC = 35, ACL_FORMAT_NCL = 47, ACL_FORMAT_FRACTAL_NZ_C0_16 = 50,
  ACL_FORMAT_FRACTAL_NZ_C0_32, ACL_FORMAT_FRACTAL_NZ_C0_2, ACL_FORMAT_FRACTAL_NZ_C0_4,
  ACL_FORMAT_FRACTAL_NZ_C0_8
} aclFormat;

typedef enum {
  ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST,
  ACL_MEMCPY_DEVICE_TO_DEVICE, ACL_MEMCPY_DEFAULT
} aclrtMemcpyKind;

typedef enum {
  ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY
} aclrtMemMallocPolicy;

typedef enum { ACL_DEVICE, ACL_HOST } aclrtRunMode;

#ifdef __cplusplus
extern "C" {
#endif

aclError aclInit(const char* configuration);
aclError aclFinalize(void);
aclnnStatus aclnnInit(const char* configuration);
aclnnStatus aclnnFinalize(void);
aclError aclrtSetDevice(int32_t device);
aclError aclrtResetDevice(int32_t device);
aclError aclrtResetDeviceForce(int32_t device);
aclError aclrtSynchronizeDevice(void);
aclError aclrtGetRunMode(aclrtRunMode* mode);
aclError aclrtCreateContext(aclrtContext* context, int32_t device);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtDestroyContext(aclrtContext context);
aclError aclrtCreateStream(aclrtStream* stream);
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t milliseconds);
aclError aclrtDestroyStream(aclrtStream stream);
aclError aclrtDestroyStreamForce(aclrtStream stream);

aclError aclrtMalloc(void** address, size_t size, aclrtMemMallocPolicy policy);
aclError aclrtFree(void* address);
aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t count, aclrtMemcpyKind kind);
aclError aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream);
aclError aclrtMemset(void* to, size_t room, int32_t value, size_t count);
aclError aclrtMemsetAsync(void* to, size_t room, int32_t value, size_t count, aclrtStream stream);
size_t aclDataTypeSize(aclDataType dtype);

aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, aclDataType dtype,
                           const int64_t* strides, int64_t offset, aclFormat format,
                           const int64_t* storage_shape, uint64_t storage_rank, void* address);
aclScalar* aclCreateScalar(void* value, aclDataType dtype);
aclIntArray* aclCreateIntArray(const int64_t* items, uint64_t count);
aclFloatArray* aclCreateFloatArray(const float* items, uint64_t count);
aclBoolArray* aclCreateBoolArray(const bool* items, uint64_t count);
aclTensorList* aclCreateTensorList(const aclTensor* const* items, uint64_t count);
aclScalarList* aclCreateScalarList(const aclScalar* const* items, uint64_t count);
aclnnStatus aclDestroyTensor(const aclTensor* tensor);
aclnnStatus aclDestroyScalar(const aclScalar* scalar);
aclnnStatus aclDestroyIntArray(const aclIntArray* array);
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array);
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array);
aclnnStatus aclDestroyTensorList(const aclTensorList* list);
aclnnStatus aclDestroyScalarList(const aclScalarList* list);
aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor);
aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor);

#ifdef __cplusplus
}
#endif

#include "host.h"

#endif
