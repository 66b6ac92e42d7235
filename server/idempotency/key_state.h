// LookupKey and VoidKey.

#pragma once

#include "idempotency/engine.h"
#include "payments/v1/idempotency_service.pb.h"

namespace oncepay {

struct KeyReport {
  ::payments::v1::KeyState state;
  std::string resource_id;
  std::optional<absl::Time> expire_time;
};

// What a key holds now, without waiting for calls that are under way.
absl::StatusOr<KeyReport> LookUpKey(Session& session, absl::Duration ttl, const std::string& user,
                                    const Key& key);

class KeyVoider {
 public:
  struct Void;

  explicit KeyVoider(Engine& engine);

  // Replies with what the key holds, after voiding it if it was free.
  void Submit(Caller caller, Key key, Reply<KeyReport> reply);

 private:
  Lane<Void> lane_;
};

}  // namespace oncepay
