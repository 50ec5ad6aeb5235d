// Hands a call to the Python process that plays the device. See channel.py.
#ifndef NPU_STANDIN_CALL_H
#define NPU_STANDIN_CALL_H

#include <type_traits>

namespace npu_standin {

struct Argument {
  // As in NumPy: b, i, u or f. Also c for char, p for a pointer, and v for anything else.
  char kind;
  long long integer;
  double real;
  // Of what a pointer points to.
  char element;
  unsigned size;
  bool is_writable;
};

long long send(const char* function, const Argument* arguments, int count);

template <class T>
constexpr char kind_of() {
  if (std::is_same<T, bool>::value) return 'b';
  if (std::is_same<T, char>::value) return 'c';
  if (std::is_pointer<T>::value) return 'p';
  if (std::is_floating_point<T>::value) return 'f';
  if (std::is_enum<T>::value || std::is_signed<T>::value) return 'i';
  return std::is_unsigned<T>::value ? 'u' : 'v';
}

template <class T>
Argument argument(T value) {
  Argument made = {kind_of<T>(), 0, 0, 'v', 0, false};
  if constexpr (std::is_null_pointer<T>::value) {
    made.kind = 'p';
  } else if constexpr (std::is_pointer<T>::value) {
    using Element = std::remove_pointer_t<T>;
    made.integer = (long long)value;
    made.element = kind_of<std::remove_cv_t<Element>>();
    made.is_writable = !std::is_const<Element>::value;
    if constexpr (std::is_scalar<Element>::value) made.size = sizeof(Element);
  } else if constexpr (std::is_floating_point<T>::value) {
    made.real = value;
  } else if constexpr (std::is_scalar<T>::value) {
    made.integer = (long long)value;
  }
  return made;
}

template <class... T>
long long call(const char* function, T... values) {
  const Argument arguments[] = {argument(values)..., {}};
  return send(function, arguments, sizeof...(T));
}

}  // namespace npu_standin

#endif
