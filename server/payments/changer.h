#pragma once

#include <functional>
#include <string>

#include "domain/requests.h"
#include "idempotency/engine.h"

namespace oncepay {

// Confirms, captures, cancels and refunds: the mutations that lock a payment and then decide.
class PaymentChanger {
 public:
  PaymentChanger(Engine& engine, std::string processor, std::function<void()> on_commit);

  template <typename Request>
  void Submit(Caller&& caller, Key&& key, const Request& request, Reply<Answer> reply) {
    auto normalized = std::make_unique<Request>(request);
    if (const Violations violations = Normalize(*normalized); !violations.empty())
      return reply(violations.ToStatus());
    engine_.Submit(lane_, {.caller = std::move(caller),
                           .key = std::move(key),
                           .request = std::move(normalized),
                           .reply = std::move(reply)});
  }

 private:
  Engine& engine_;
  Engine::Lane& lane_;
};

}  // namespace oncepay
