// Parses an operation's signature, whose syntax is in <shoal/operation/operation.hpp>. The parser
// is constexpr because the CPU's kernels take their operands' shapes from it.
#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "batch/dtypes.hpp"

namespace shoal::detail {

inline constexpr int max_operands = 16;
inline constexpr int max_extents = 2 * max_operands;

/// How an operand's type follows from the type that the call computes in.
enum class Role : std::uint8_t { value, real, index };

constexpr DType dtype_for(Role role, DType computed_in) {
  if (role == Role::index) return DType::int32;
  return role == Role::real ? real_of(computed_in) : computed_in;
}

struct ExtentSpec {
  std::string_view name;
  bool streamed = false;
  bool optional = false;
};

struct OperandSpec {
  std::string_view name;
  Role role = Role::value;
  int ndim = 0;
  std::array<int, 2> extents{};  ///< places in `Signature::extents`
};

class Signature {
 public:
  std::array<OperandSpec, max_operands> operands{};
  std::array<ExtentSpec, max_extents> extents{};
  int inputs = 0;
  int operand_count = 0;
  int extent_count = 0;

  constexpr explicit Signature(std::string_view source) : rest_(source) {
    parse_operands();
    inputs = operand_count;
    expect("->");
    if (!at_end()) parse_operands();
    if (!at_end()) throw std::invalid_argument("a signature has text after its last operand");
  }

  constexpr int outputs() const { return operand_count - inputs; }

  /// Whether an operand's rows (0) or columns (1) are streamed.
  constexpr bool is_streamed(int operand, int axis) const {
    return axis < operands[operand].ndim && extents[operands[operand].extents[axis]].streamed;
  }

 private:
  constexpr void parse_operands() {
    do {
      if (operand_count == max_operands) throw std::invalid_argument("too many operands");
      OperandSpec& operand = operands[operand_count++];
      if (accept("real")) {
        operand.role = Role::real;
      } else if (accept("int")) {
        operand.role = Role::index;
      }
      expect("(");
      if (!accept(")")) {
        operand.extents[operand.ndim++] = parse_extent();
        if (accept(",")) operand.extents[operand.ndim++] = parse_extent();
        expect(")");
      }
      operand.name = parse_name();
    } while (accept(","));
  }

  constexpr int parse_extent() {
    std::string_view const name = parse_name();
    int place = 0;
    while (place < extent_count && extents[place].name != name) ++place;
    if (place == extent_count) extents[extent_count++].name = name;
    extents[place].streamed |= accept("*");
    extents[place].optional |= accept("?");
    return place;
  }

  constexpr std::string_view parse_name() {
    skip_spaces();
    constexpr std::string_view letters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    std::string_view const name = rest_.substr(0, rest_.find_first_not_of(letters));
    if (name.empty()) throw std::invalid_argument("a signature lacks a name");
    rest_.remove_prefix(name.size());
    return name;
  }

  constexpr bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  constexpr void expect(std::string_view token) {
    if (!accept(token)) throw std::invalid_argument("a signature lacks a bracket or its arrow");
  }

  constexpr bool at_end() {
    skip_spaces();
    return rest_.empty();
  }

  constexpr void skip_spaces() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  }

  std::string_view rest_;
};

}  // namespace shoal::detail
