#include <iostream>

#include "app/commands.h"
#include "app/listing.h"
#include "auth/api_key.h"
#include "webhooks/endpoint.h"

namespace oncepay {
namespace {

ApiKey key_flags;

absl::Status PrintKeys(Pool& pool, bool json) {
  ABSL_ASSIGN_OR_RETURN(const auto keys, ListApiKeys(pool, key_flags.user));
  Listing listing({"id", "user", "created", "state", "label", "scopes", "last_used"});
  for (const ApiKey& key : keys) {
    using Json = nlohmann::ordered_json;
    listing.Add({key.id, key.user, ToSecond(key.create_time), key.revoked ? "revoked" : "active",
                 key.label,
                 key.scopes.empty() ? Json(std::vector(kScopeNames.begin(), kScopeNames.end() - 1))
                                    : Json(key.scopes),
                 key.last_use_time ? Json(ToSecond(*key.last_use_time)) : Json()});
  }
  listing.Print(json);
  return absl::OkStatus();
}

absl::Status CreateKey(Pool& pool) {
  ABSL_ASSIGN_OR_RETURN(const std::string secret, CreateApiKey(pool, key_flags));
  std::cout << secret << '\n' << std::flush;
  return std::cout
             ? absl::OkStatus()
             : absl::DataLossError("the key was created, but its secret could not be written");
}

// The keys are all one user's.
absl::Status PrintEndpointsOf(Pool& pool, const std::vector<ApiKey>& keys) {
  ABSL_ASSIGN_OR_RETURN(std::vector<Endpoint> endpoints, pool.Insist([&](Session& session) {
    return EndpointsOf(session, keys.front().user);
  }));
  // One with no actor may be any key's.
  std::erase_if(endpoints, [&](const Endpoint& endpoint) {
    const std::string& actor = endpoint.shown.actor();
    return !actor.empty() && std::ranges::count(keys, actor, &ApiKey::id) == 0;
  });
  if (endpoints.empty()) return absl::OkStatus();
  std::cerr << "These webhook endpoints go on getting events. Delete any that should not, with "
               "`oncepay webhooks delete`:\n";
  Listing listing({"endpoint", "url", "made_by"});
  for (const Endpoint& endpoint : endpoints) {
    const pb::WebhookEndpoint& shown = endpoint.shown;
    listing.Add({shown.id(), shown.url(), shown.actor().empty() ? "unknown" : shown.actor()});
  }
  listing.Print(/*json=*/false);
  return absl::OkStatus();
}

absl::Status RevokeKeys(Pool& pool) {
  if (key_flags.id.empty() == key_flags.user.empty())
    return absl::InvalidArgumentError("give either a key's id or secret, or --user");
  ABSL_ASSIGN_OR_RETURN(const auto keys, RevokeApiKeys(pool, key_flags.id, key_flags.user));
  if (keys.empty()) return absl::NotFoundError("there is no such key; see `oncepayd keys list`");
  std::cerr << "Keys revoked: " << keys.size() << ". Every replica refuses them within 3 s.\n";
  return PrintEndpointsOf(pool, keys);
}

}  // namespace

void AddKeyCommands(CommandList& list) {
  CLI::App& keys = list.Group("keys", "Manage API keys");
  CLI::App& create = list.Add(keys, "create", "Print a new key's secret", CreateKey);
  create.add_option("--user", key_flags.user, "Whose key it is")->required()->transform(Trim);
  create.add_option("--label", key_flags.label, "What it is for")->transform(Trim);
  AddScopeFlag(create, key_flags.scopes, "Without it, all but operate");
  list.AddListing(keys, "list", "List keys, without their secrets", PrintKeys)
      .add_option("--user", key_flags.user, "Only this user's")
      ->transform(Trim);
  CLI::App& revoke = list.Add(keys, "revoke", "Revoke one key, or all of a user's", RevokeKeys);
  revoke.add_option("key,--id", key_flags.id, "The key's id or secret")->transform(Trim);
  revoke.add_option("--user", key_flags.user, "Every key of this user")->transform(Trim);
}

}  // namespace oncepay
