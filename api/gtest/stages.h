#pragma once

#include <functional>
#include <string>

#include "kernwright/gtest.h"

// What the stages of a check share.
namespace kw::gtest {

/// The subject's place, with the flags for what it leaves open.
Place place_of(const Subject& subject);

/// For a stage that uses no device.
TargetOptions target_options(const Subject& subject);

/// Calls `run` with a device that libkernwright knows; for "gpu", with each vendor's in turn.
Result on_device(const Subject& subject, const std::function<Result(const Place&)>& run);

/// A failure tells how to do the same with the tool. `command` is such as "verify --quick".
Verdict verdict_of(const Result& result, const Subject& subject, const Kernel& kernel,
                   const std::string& command);

/// Adds a later verdict to `total`, which keeps the graver status and the messages that go with it.
void combine(Verdict& total, const Verdict& later);

/// A check that judges each of the subject's kernels in turn.
Check for_each_kernel(std::string description,
                      std::function<Verdict(const Subject&, const Kernel&)> judge);

/// Throws InputError if one expects an error, and so has no kernel.
std::vector<Kernel> kernels_of(const Subject& subject);

/// `path`, unless it is not there and is beside the source file `caller`.
std::string found_path(const std::string& path, const char* caller);

/// " --flag=value" for a shell, or nothing for an empty value.
std::string shell_flag(const std::string& flag, const std::string& value);

}  // namespace kw::gtest
