# Script: writes the text of INPUT to the header OUTPUT, as the constant NAME.
file(READ "${INPUT}" text)
file(WRITE "${OUTPUT}" "#pragma once
namespace launchfit::embedded {
inline constexpr const char* ${NAME} = R\"embedded(${text})embedded\";
}
")
