// The functions and types of the API that need no device. Only acl.h includes it.

static inline const char* aclGetRecentErrMsg(void) { return ""; }

static inline aclError aclrtMallocHost(void** address, size_t size) {
  return size && (*address = malloc(size)) ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

static inline aclError aclrtFreeHost(void* address) {
  free(address);
  return ACL_SUCCESS;
}

static inline float aclFloat16ToFloat(aclFloat16 bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float size = exponent == 31 ? (fraction ? __builtin_nanf("") : __builtin_inff())
                     : exponent     ? __builtin_ldexpf(1024 + fraction, exponent - 25)
                                    : __builtin_ldexpf(fraction, -24);
  return bits >> 15 ? -size : size;
}

static inline aclFloat16 aclFloatToFloat16(float value) {
  const int sign = __builtin_signbit(value) ? 0x8000 : 0;
  const float size = __builtin_fabsf(value);
  if (!(size < 65520)) return sign | (size == size ? 0x7C00 : 0x7E00);
  const int exponent = size < 0x1p-14f ? -14 : __builtin_ilogbf(size);
  // A fraction that is rounded up to 2048 carries into the exponent.
  const int fraction = (int)__builtin_rintf(__builtin_ldexpf(size, 10 - exponent));
  return sign | (((exponent + 14) << 10) + fraction);
}

#ifdef __cplusplus
#include "call.h"

namespace op {

struct fp16_t {
  uint16_t val;
  fp16_t() = default;
  fp16_t(float number) : val(aclFloatToFloat16(number)) {}
  operator float() const { return aclFloat16ToFloat(val); }
};

struct bfloat16 {
  uint16_t value;
  bfloat16() = default;
  bfloat16(float number) {
    uint32_t bits;
    __builtin_memcpy(&bits, &number, 4);
    value = number == number ? (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 : 0x7FC0;
  }
  operator float() const {
    const uint32_t bits = uint32_t(value) << 16;
    float number;
    __builtin_memcpy(&number, &bits, 4);
    return number;
  }
};

}  // namespace op

// These overloads take the same calls as the functions above, and keep the type of the host's data.
template <class To, class From>
auto aclrtMemcpy(To* to, size_t room, From* from, size_t count, aclrtMemcpyKind kind)
    -> decltype(static_cast<void*>(to), aclError()) {
  return npu_standin::call("aclrtMemcpy", to, room, from, count, kind);
}

template <class T>
auto aclCreateScalar(T* value, aclDataType dtype)
    -> decltype(static_cast<void*>(value), static_cast<aclScalar*>(nullptr)) {
  return (aclScalar*)npu_standin::call("aclCreateScalar", value, dtype);
}
#endif
