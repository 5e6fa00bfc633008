#include <launchfit/search.hpp>
#include <launchfit/version.hpp>
#include "bindings/python/native/parts.hpp"
#include "profiles/src/profile_format.hpp"

namespace launchfit::detail::inline bindings {
namespace {

/// The classes are written in Python, where they can also derive from its built-in errors.
template <typename Thrown>
void translate(const char* name) {
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_name) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Thrown& error) {
          const nb::object type =
              nb::module_::import_("launchfit._errors").attr(static_cast<const char*>(python_name));
          const nb::object text = nb::bytes(error.what()).attr("decode")("utf-8", "replace");
          PyErr_SetObject(type.ptr(), text.ptr());
        }
      },
      const_cast<char*>(name));
}

nb::list history_in(const std::filesystem::path& file) {
  nb::list results;
  for (const auto& [parameters, time_us] : read_history(file))
    results.append(nb::make_tuple(dict_of(parameters), time_us));
  return results;
}

void bind_module(nb::module_& module) {
  nb::set_leak_warnings(false);
  // The latest is asked first.
  translate<Error>("Error");
  translate<ArgumentError>("ArgumentError");
  translate<UnknownKernelError>("UnknownKernelError");
  translate<LaunchLimitError>("LaunchLimitError");
  translate<InputError>("InputError");
  translate<SaveError>("SaveError");
  translate<TuningError>("TuningError");
  translate<DeviceError>("DeviceError");
  translate<ForkError>("ForkError");

  module.attr("version") = LAUNCHFIT_VERSION_STRING;
  module.def(
      "profile_text",
      [](const std::filesystem::path& file) { return format_profile(read_profile(file)); },
      WithoutGil{});
  module.def("read_history", history_in);
  bind_service(module);
  bind_launching(module);
}

}  // namespace

ProblemSize problem_size_of(nb::handle size) {
  if (size.is_none()) return {};
  if (std::int64_t items = 0; PyIndex_Check(size.ptr()) != 0 && nb::try_cast(size, items))
    return items;
  std::vector<std::int64_t> axes;
  if (nb::isinstance<nb::str>(size) || !nb::try_cast(size, axes) || axes.empty() || axes.size() > 3)
    throw nb::type_error("a size is None, an integer, or a sequence of up to three integers");
  axes.resize(3, 1);
  return {axes[0], axes[1], axes[2]};
}

nb::dict dict_of(const Parameters& parameters) {
  nb::dict all;
  for (const auto& [name, value] : parameters) all[name.c_str()] = value.held();
  return all;
}

}  // namespace launchfit::detail::inline bindings

NB_MODULE(_native, module) { launchfit::detail::bind_module(module); }
