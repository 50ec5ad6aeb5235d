// What CANN's checking macros do, less their messages. A repository's own definition wins.

#define ACLNN_API
#define ACL_FUNC_VISIBILITY
#define NPU_UNLESS(holds, then) if (!(holds)) { OP_LOGE(); then; }
#define NPU_RANK(t) (t)->GetViewShape().GetDimNum()

#define CHECK_RET(holds, code) do { NPU_UNLESS(holds, return code) } while (false)
#define CHECK_COND(holds, code, ...) CHECK_RET(holds, code)
#define CHECK_RET_CODE(call, ...) do { aclnnStatus status_ = call; NPU_UNLESS(status_ == 0, return status_) } while (false)
#define OP_CHECK(holds, log, then) if (!(holds)) { log; then; }
#define OP_CHECK_NO_RETURN(holds, log)
#define OP_CHECK_NOTNULL(p) NPU_UNLESS((p) != nullptr, return ACLNN_ERR_INNER_NULLPTR)
#define OP_CHECK_COMM_INPUT(size, executor)
#define OP_CHECK_NULL(p, then) NPU_UNLESS((p) != nullptr, then)

#define OP_CHECK_IF(fails, log, then) do { if (fails) { log; then; } } while (false)
#define OP_TILING_CHECK(fails, log, then) OP_CHECK_IF(fails, log, then)
#define OP_LOGE_IF(fails, code, ...) OP_CHECK_IF(fails, OP_LOGE(), return code)
#define OP_CHECK_NULL_WITH_CONTEXT(context, p) OP_CHECK_IF((p) == nullptr, OP_LOGE(), return GRAPH_FAILED)
#define OPS_CHECK_NULL_WITH_CONTEXT(context, p) OP_CHECK_NULL_WITH_CONTEXT(context, p)
#define REPORT_INNER_ERR_MSG(...)

#define OP_CHECK_DTYPE_NOT_SUPPORT(t, list, then) NPU_UNLESS(op::CheckType((t)->GetDataType(), list), then)
#define OP_CHECK_DTYPE_NOT_MATCH(t, dtype, then) NPU_UNLESS((t)->GetDataType() == (dtype), then)
#define OP_CHECK_DTYPE_NOT_SAME(a, b, then) OP_CHECK_DTYPE_NOT_MATCH(a, (b)->GetDataType(), then)
#define OP_CHECK_RESULT_DTYPE_CAST_FAILED(from, to, then) NPU_UNLESS(op::CanCast(from, to), then)

#define OP_CHECK_WRONG_DIMENSION(t, rank, then) NPU_UNLESS(NPU_RANK(t) == (rank), then)
#define OP_CHECK_MAX_DIM(t, rank, then) NPU_UNLESS(NPU_RANK(t) <= (rank), then)
#define OP_CHECK_MIN_DIM(t, rank, then) NPU_UNLESS(NPU_RANK(t) >= (rank), then)
#define OP_CHECK_SHAPE_NOT_EQUAL_WITH_EXPECTED_SIZE(t, shape, then) NPU_UNLESS((t)->GetViewShape() == (shape), then)
#define OP_CHECK_SHAPE_NOT_EQUAL(a, b, then) NPU_UNLESS((a)->GetViewShape() == (b)->GetViewShape(), then)
#define OP_CHECK_BROADCAST_WITH_SHAPE(t, shape, then) NPU_UNLESS(op::CheckBroadcastShape((t)->GetViewShape(), shape), then)
#define OP_CHECK_BROADCAST(a, b, then) OP_CHECK_BROADCAST_WITH_SHAPE(a, (b)->GetViewShape(), then)
#define OP_CHECK_BROADCAST_AND_INFER_SHAPE(a, b, shape, then) \
    NPU_UNLESS(op::BroadcastInferShape((a)->GetViewShape(), (b)->GetViewShape(), shape), then)
#define OP_CHECK_TENSORLIST_SIZE_EQUAL(a, b, then) NPU_UNLESS((a)->Size() == (b)->Size(), then)
