#include "tuning/formats/array_file.hpp"

#include "tests/support/npy.hpp"
#include "tests/tools/command.hpp"

namespace launchfit::test {
namespace {

/// Its offset and bytes, or else the error.
std::string located(const std::string& bytes,
                    const std::optional<detail::ElementType>& type = detail::element_type<float>(),
                    const std::string& name = "a.npy") {
  Folder folder;
  try {
    const detail::StoredValues values = detail::locate_values(folder.write(name, bytes), type);
    return std::to_string(values.offset) + "+" + std::to_string(values.bytes);
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(ArrayFile, TheHeaderOfANumPyFileIsNoData) {
  const std::vector<float> six(6);
  EXPECT_EQ(located(std::string(24, 'x'), {}, "a.bin"), "0+24");
  for (const char* shape : {"(6,)", "(2, 3)", "(1, 6, 1)"})
    EXPECT_EQ(located(npy_of(six, "'<f4'", shape)), "128+24");
  EXPECT_EQ(located(npy_of(std::vector{1.0F}, "'<f4'", "()")), "128+4");
  EXPECT_EQ(located(npy_of(six, "'<f4'", "(6, 1)", "True")), "128+24");
  EXPECT_EQ(located(npy_of(six, "'<c8'", "(3,)")), "128+24");
  EXPECT_EQ(located(npy_of(six, "'|b1'", "(24,)"), detail::element_type<std::uint8_t>()), "128+24");
  EXPECT_EQ(located(npy_of(six, "[('x', '<f4'), ('n', '<i4')]", "(3,)"), std::nullopt), "128+24");
  EXPECT_EQ(located(npy_of(six, "'<f4'").replace(6, 4, std::string{"\2\0\x76\0\0\0", 6})),
            "130+24");
}

TEST(ArrayFile, AnotherTypeOrderOrLengthIsRefusedWithItsRemedy) {
  const std::vector<float> six(6);
  const std::string whole = npy_of(six, "'<f4'");
  for (const char* type : {"'<i4'", "'>f4'", "'<f8'", "[('x', '<f4')]", "''"})
    EXPECT_THAT(located(npy_of(six, type)), says("a.npy: holds", "astype(numpy.float32)"));
  EXPECT_THAT(located(npy_of(six, "'<f4'", "(2, 3)", "True")), says("Fortran order", "ravel"));
  EXPECT_THAT(located(npy_of(six, "'<f4'", "(-6,)")), says("header that cannot be read"));
  EXPECT_THAT(located("PK\3\4....", {}, "a.npz"), says("archive", "numpy.save"));
  for (std::size_t length = 6; length < whole.size(); ++length)
    EXPECT_THAT(located(whole.substr(0, length)), says("save it again")) << length;
}

}  // namespace
}  // namespace launchfit::test
