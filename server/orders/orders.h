#pragma once

#include <string>

#include "domain/requests.h"
#include "idempotency/engine.h"
#include "idempotency/request.h"

namespace oncepay {

class OrderCreator {
 public:
  struct Call;

  explicit OrderCreator(Engine& engine);

  void Submit(Caller caller, std::optional<Key> key, pb::CreateOrderRequest request,
              Reply<Answer> reply);

 private:
  Lane<Call> lane_;
};

absl::StatusOr<pb::Order> GetOrder(Session& session, const std::string& user,
                                   const std::string& id);

}  // namespace oncepay
