#include <iostream>

#include "app/commands.h"
#include "webhooks/signing_keys.h"

namespace oncepay {
namespace {

bool key_is_inherited = false;

absl::Status AdoptKey(const Settings& settings, Pool& pool) {
  const std::vector<std::string>& keys = settings.webhooks.signing_keys;
  if (keys.empty()) return absl::InvalidArgumentError("give the new --webhook-signing-key");
  ABSL_RETURN_IF_ERROR(Check({.webhooks = {keys}}));
  ABSL_ASSIGN_OR_RETURN(const int64_t others, AdoptSigningKey(pool, keys, key_is_inherited));
  std::cerr
      << "A replica now needs this key to start. Endpoints whose secret derives from another: "
      << others << ".\n";
  if (others > 0)
    std::cerr << "Only a replica that has that key too delivers to them, until they are rotated.\n";
  return absl::OkStatus();
}

}  // namespace

void AddWebhookCommands(CommandList& list, const Settings& settings) {
  CLI::App& adopt_key = list.Add(list.Group("webhooks", "Manage the webhook signing key"),
                                 "adopt-key", "Make this key the one that replicas must have",
                                 [&settings](Pool& pool) { return AdoptKey(settings, pool); });
  list.flags.AddSigningKeyFlags(adopt_key);
  adopt_key.add_flag("--inherited", key_is_inherited,
                     "It is also the key of the endpoints that have no signing_key_id");
}

}  // namespace oncepay
