#pragma once

#include <string>

#include "domain/requests.h"
#include "idempotency/engine.h"

namespace oncepay {

class OrderCreator {
 public:
  explicit OrderCreator(Engine& engine);

  void Submit(Caller caller, Key key, const pb::CreateOrderRequest& request, Reply<Answer> reply);

 private:
  Engine& engine_;
  Engine::Lane& lane_;
};

absl::StatusOr<pb::Order> GetOrder(Session& session, const std::string& user,
                                   const std::string& id);

}  // namespace oncepay
