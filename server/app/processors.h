#pragma once

// The processors that this release has, and what the flags say of each.

#include "accounts/directory.h"
#include "app/settings.h"

namespace oncepay {

// Empty for kNone.
std::string NameOf(ProcessorKind processor);
// Null for one with no flags of its own, such as the sandbox.
const ProcessorFlags* FlagsOf(const Settings& settings, std::string_view processor);
ProcessorCredentials CredentialsIn(const Settings& settings, std::string_view processor);

// Those of --processor must be whole. Of another, a replica may have just the webhook secrets.
absl::Status CheckCredentials(const Settings& settings, std::string_view processor,
                              ProcessorCredentials credentials);
absl::Status CheckProcessorFlags(const Settings& settings);

AccountDirectory::Options DirectoryOptions(const Settings& settings);
// For a command: the accounts as they are now. `with_flags` adds the one that --processor
// describes.
absl::StatusOr<std::unique_ptr<AccountDirectory>> OpenDirectory(const Settings& settings,
                                                                Pool& pool,
                                                                bool with_flags = false);

}  // namespace oncepay
