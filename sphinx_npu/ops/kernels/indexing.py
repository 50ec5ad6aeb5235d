"""Reading and writing by index. The dtypes are those of the sources of CANN's ops-nn."""

from typing import Annotated

import numpy as np

from sphinx_npu.ops import Axes, CType, DType, Rank, Tensor, case, kernel, require
from sphinx_npu.ops.kernels._common import NEWER, require_axis

_REAL = "float16 float32 float64 int8 int16 int32 int64 uint8 bool"
_USUAL, _UNSIGNED = f"{_REAL} complex64 complex128", "uint16 uint32 uint64"
T = DType(_USUAL, bfloat16=NEWER)
TAll = DType(f"{_USUAL} {_UNSIGNED}", bfloat16=NEWER)
TGather = DType(f"{_REAL} {_UNSIGNED}", bfloat16=NEWER)
TGatherV2 = DType(_USUAL, bfloat16=NEWER, uint16="950")
TFlip = DType(_USUAL, bfloat16=NEWER, **dict.fromkeys(_UNSIGNED.split(), "950"))
TIndex = DType("int64 int32")
Data = Annotated[Tensor, Rank(0, 8)]
Alike = Annotated[Data, Axes("*S")]

_GRID = [[1, 2, 3], [4, 5, 6]]
_AXIS_REJECTS = [case(self=[1, 0], dim=1, index=[0]), case(self=[1, 0], dim=0, index=[2])]
_PLACE_REJECTS = [
    *_AXIS_REJECTS,
    case(self=[1, 0], dim=0, index=[[0]]),
    case(self=[[1], [0]], dim=0, index=[[0, 0]]),
]


def _require_indices(index: Tensor, size: int, *, from_end: bool) -> None:
    """Require that indices are in range. With `from_end`, negative ones count from the end."""
    least = -size if from_end else 0
    holds = ((least <= index) & (index < size)).all()
    require(holds, "each index must be in range", f"that is from {least} to {size - 1}")


def _taken(x: Tensor, dim: int, index: Tensor, *, from_end: bool = False) -> Tensor:
    require_axis(x, dim)
    x = np.atleast_1d(x)
    _require_indices(index, x.shape[dim], from_end=from_end)
    return x.take(index, dim)


def _places(x: Tensor, dim: int, index: Tensor, *, from_end: bool) -> tuple[Tensor, ...]:
    """Return the coordinates of each element of `index`, with its value in place of `dim`'s."""
    require_axis(x, dim)
    x, index = np.atleast_1d(x, index)
    require(index.ndim == x.ndim, "index must have the rank of self")
    fits = np.delete(np.less_equal(index.shape, x.shape), dim).all()
    require(fits, "index must be no larger than self, except along dim")
    _require_indices(index, x.shape[dim], from_end=from_end)
    places: list[Tensor] = list(np.indices(index.shape, sparse=True))
    places[dim] = index
    return tuple(places)


@kernel(
    "aclnnGather",
    npu="A3,910b",
    formula=r"\mathrm{out}_{ij} = \mathrm{self}_{i,\, \mathrm{index}_{ij}}"
    r" \quad (\mathrm{dim} = 1)",
    examples=[
        case(self=_GRID, dim=1, index=[[2, 0], [1, 1]], out=[[3, 1], [5, 5]]),
        case(self=[0, 1], dim=0, index=[-1, 0], out=[1, 0]),
        case(self=1, dim=0, index=0, out=1),
    ],
    rejects=_PLACE_REJECTS,
)
def gather(
    self: Annotated[Data, TGather],
    dim: Annotated[int, CType("const int64_t")],
    index: Annotated[Alike, TIndex],
) -> Annotated[Alike, TGather]:
    """Read one element for each index, which gives its place along `dim`."""
    return np.atleast_1d(self)[_places(self, dim, index, from_end=True)].reshape(index.shape)


@kernel(
    "aclnnGatherV2",
    npu=f"{NEWER},310p,910",
    formula=r"\mathrm{out}_{ijk} = \mathrm{self}_{i,\, \mathrm{index}_{jk}}"
    r" \quad (\mathrm{dim} = 1)",
    examples=[
        case(self=_GRID, dim=1, index=[[2, 0]], out=[[[3, 1]], [[6, 4]]]),
        case(self=[0, 1], dim=0, index=[-1, 0], out=[1, 0]),
    ],
    rejects=_AXIS_REJECTS,
)
def gather_v2(
    self: Annotated[Data, TGatherV2], dim: int, index: Annotated[Data, TIndex]
) -> Annotated[Tensor, TGatherV2]:
    """Pick slices along `dim`, and put the axes of `index` in the place of that axis."""
    return _taken(self, dim, index, from_end=True)


@kernel(
    "aclnnIndexSelect",
    npu=f"{NEWER},310p,910",
    formula=r"\mathrm{out}_{ij} = \mathrm{self}_{i,\, \mathrm{index}_j} \quad (\mathrm{dim} = 1)",
    examples=[
        case(self=_GRID, dim=1, index=[2, 0], out=[[3, 1], [6, 4]]),
        case(self=[0, 1], dim=0, index=1, out=[1]),
        case(self=1, dim=0, index=[0], out=1),
    ],
    rejects=[*_AXIS_REJECTS, case(self=1, dim=0, index=[0, 0])],
)
def index_select(
    self: Annotated[Data, TAll], dim: int, index: Annotated[Tensor, TIndex, Rank(0, 1)]
) -> Annotated[Data, TAll]:
    """Pick slices along `dim`, in the order of `index`."""
    require(self.ndim or index.size == 1, "a tensor of rank 0 takes exactly one index")
    slices = _taken(self, dim, index.ravel())
    return slices if self.ndim else slices.reshape(())


@kernel(
    "aclnnEmbedding",
    npu=f"{NEWER},310p,310b,910",
    formula=r"\mathrm{out}_{ij} = \mathrm{weight}_{\mathrm{indices}_i,\, j}",
    examples=[
        case(weight=_GRID, indices=[1, 0, 1], out=[[4, 5, 6], [1, 2, 3], [4, 5, 6]]),
        case(weight=[[0, 1], [1, 0]], indices=1, out=[1, 0]),
    ],
    rejects=[case(weight=[[0, 1]], indices=[1])],
)
def embedding(
    weight: Annotated[Tensor, T, Axes("V D")], indices: Annotated[Alike, TIndex]
) -> Annotated[Tensor, T, Axes("*S D"), CType("const aclTensor *")]:
    """Look up a row of `weight` for each index."""
    _require_indices(indices, len(weight), from_end=False)
    return weight.take(indices, 0)


@kernel(
    "aclnnTake",
    npu=f"{NEWER},910",
    formula=r"\mathrm{out}_i = \mathrm{flatten}(\mathrm{self})_{\mathrm{index}_i}",
    examples=[case(self=_GRID, index=[5, 0, 3], out=[6, 1, 4]), case(self=1, index=[0], out=[1])],
    rejects=[case(self=[1, 0], index=[2]), case(self=[1, 0], index=[-1])],
)
def take(self: Annotated[Data, TAll], index: Annotated[Alike, TIndex]) -> Annotated[Alike, TAll]:
    """Read elements by their places in the flattened tensor."""
    _require_indices(index, self.size, from_end=False)
    return self.take(index)


@kernel(
    "aclnnFlip",
    npu=NEWER,
    formula=r"\mathrm{out}_i = \mathrm{self}_{n - 1 - i} \quad \text{along each axis of dims}",
    examples=[
        case(self=_GRID, dims=(1,), out=[[3, 2, 1], [6, 5, 4]]),
        case(self=[[1, 0], [0, 0]], dims=(0, -1), out=[[0, 0], [0, 1]]),
        case(self=1, dims=(0,), out=1),
    ],
    rejects=[case(self=[1, 0], dims=(1,)), case(self=[1, 0], dims=(0, -1))],
)
def flip(self: Annotated[Alike, TFlip], dims: tuple[int, ...]) -> Annotated[Alike, TFlip]:
    """Reverse the order of the elements along some axes."""
    for dim in dims:
        require_axis(self, dim)
    x = np.atleast_1d(self)
    require(len({dim % x.ndim for dim in dims}) == len(dims), "dims must not name an axis twice")
    return np.flip(x, dims).reshape(self.shape)


@kernel(
    "aclnnScatterAdd",
    npu=NEWER,
    widen=True,
    formula=r"\mathrm{out}_{ik} = \mathrm{self}_{ik} + \sum_{j :\, \mathrm{index}_{ij} = k}"
    r" \mathrm{src}_{ij} \quad (\mathrm{dim} = 1)",
    examples=[
        case(self=[1, 2, 3], dim=0, index=[2, 0, 2], src=[10, 20, 30], out=[21, 2, 43]),
        case(self=[0, 0], dim=0, index=[1], src=[1, 1], out=[0, 1]),
        case(self=1, dim=0, index=0, src=2, out=3),
    ],
    rejects=[
        *(case(**c.arguments, src=np.ones_like(c.arguments["index"])) for c in _PLACE_REJECTS),
        case(self=[1, 0], dim=0, index=[0, 1], src=[1]),
    ],
)
def scatter_add(
    self: Annotated[Alike, T], dim: int, index: Annotated[Data, TIndex], src: Annotated[Data, T]
) -> Annotated[Alike, T]:
    """Add elements of `src` to `self`, at the places along `dim` that `index` gives."""
    places = _places(self, dim, index, from_end=False)
    out, index, src = np.atleast_1d(self.copy(), index, src)
    covers = src.ndim == index.ndim and np.less_equal(index.shape, src.shape).all()
    require(covers, "src must have the rank of index, and be no smaller")
    np.add.at(out, places, src[tuple(map(slice, index.shape))])
    return out.reshape(self.shape)
