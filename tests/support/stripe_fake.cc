#include "support/stripe_fake.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/crypto.h"
#include "support/rest.h"

namespace oncepay::test {
namespace {

using Fault = StripeFake::Fault;

std::optional<StripeReply> RefusalFor(Fault fault) {
  switch (fault) {
    case Fault::kConflict:
      return StripeError(409, "idempotency_error", "idempotency_key_in_use");
    case Fault::kRateLimit:
      return StripeError(429, "invalid_request_error", "rate_limit");
    case Fault::kBadGateway:
      return StripeReply{502, "Bad Gateway"};
    case Fault::kUnauthorized:
      return StripeError(401, "invalid_request_error");
    case Fault::kRefuse:
      return StripeError(400, "invalid_request_error", "refused_by_test");
    default:
      return std::nullopt;
  }
}

// A path is /v1/COLLECTION/ID/ACTION, or the start of that.
std::string PathPart(const std::string& path, size_t index) {
  const Strings parts = absl::StrSplit(path, '/');
  return index < parts.size() ? parts[index] : "";
}

std::string ActionOf(const HttpServer::Request& request) {
  const bool post = request.method == "POST";
  const bool has_id = !PathPart(request.path, 3).empty();
  if (!post && !has_id) return "list_" + PathPart(request.path, 2);
  if (request.path.starts_with("/v1/payouts")) return "get_payout";
  if (request.path.starts_with("/v1/refunds")) return post ? "refund" : "get_refund";
  return !post ? "get" : has_id ? PathPart(request.path, 4) : "create";
}

}  // namespace

StripeFake::StripeFake()
    : http_([this](HttpServer::Request http) -> std::optional<HttpServer::Response> {
        const Request request{ActionOf(http),
                              http.method,
                              http.path,
                              http.parameters,
                              http.headers["idempotency-key"],
                              http.headers["stripe-version"],
                              http.method == "POST" ? http.headers["content-type"] : ""};
        const bool authorized = http.headers["authorization"] == absl::StrCat("Bearer ", kApiKey);
        const std::optional<absl::Duration> latency = Admit();
        const auto reply = !authorized ? RefusalFor(Fault::kUnauthorized)
                           : latency   ? Handle(request)
                                       : RefusalFor(Fault::kRateLimit);
        absl::SleepFor(latency.value_or(absl::ZeroDuration()));
        if (!reply) return std::nullopt;
        return HttpServer::Response{
            reply->status, reply->body.dump(), {{"Request-Id", "req_" + request.action}}};
      }) {}

Strings StripeFake::Flags() const {
  return {"--processor=stripe", "--stripe-url",       url(),
          "--stripe-api-key",   std::string(kApiKey), "--processor-rate=100000"};
}

std::string StripeFake::Sign(std::string_view body, absl::Time time, std::string_view secret) {
  const int64_t seconds = absl::ToUnixSeconds(time);
  return absl::StrCat("t=", seconds, ",v1=",
                      absl::BytesToHexString(HmacSha256(secret, absl::StrCat(seconds, ".", body))));
}

int StripeFake::Deliver(int port, std::string_view body, const std::string& signature) {
  return RestConnection(port, absl::Seconds(10))
      .Send(RenderRequest("POST /processors/stripe/events",
                          {{"Stripe-Signature", signature}, {"Content-Type", "application/json"}},
                          body))
      .Receive()
      .status;
}

void StripeFake::SetLatency(absl::Duration latency) {
  Edit([&](StripeBook&) { latency_ = latency; });
}

void StripeFake::SetRateLimit(double a_second) {
  Edit([&](StripeBook&) { spacing_ = absl::Seconds(1 / a_second); });
}

StripeFake::Traffic StripeFake::traffic() {
  const absl::MutexLock lock(mutex_);
  return traffic_;
}

std::optional<absl::Duration> StripeFake::Admit() {
  const absl::MutexLock lock(mutex_);
  const absl::Time now = absl::Now();
  const absl::Time full_at = std::max(bucket_full_at_, now) + spacing_;
  if (full_at > now + absl::Seconds(1)) {
    ++traffic_.refused;
    return std::nullopt;
  }
  bucket_full_at_ = full_at;
  ++traffic_.accepted;
  return latency_;
}

Fault StripeFake::NextFault(const std::string& action) {
  std::deque<Fault>& queue = faults_[action].empty() ? faults_[""] : faults_[action];
  if (queue.empty()) return Fault::kNone;
  const Fault fault = queue.front();
  queue.pop_front();
  return fault;
}

std::optional<StripeReply> StripeFake::Handle(const Request& request) {
  const absl::MutexLock lock(mutex_);
  requests_.push_back(request);
  if (requests_.size() > 10000) requests_.pop_front();
  const bool is_in_use = !request.key.empty() && keys_in_use_.contains(request.key);
  const Fault fault = is_in_use ? Fault::kConflict : NextFault(request.action);
  if (auto refusal = RefusalFor(fault)) return refusal;

  StripeReply reply = StripeError(fault == Fault::kDependencyFails ? 424 : 500, "api_error");
  if (const auto known = answers_by_key_.find(request.key); known != answers_by_key_.end()) {
    reply = known->second.first == request.form ? known->second.second
                                                : StripeError(400, "idempotency_error");
  } else {
    if (fault != Fault::kFailBeforeActing && fault != Fault::kDependencyFails) {
      StripeReply result = book_.Apply(request.action, PathPart(request.path, 3), request.form);
      if (fault != Fault::kFailAfterActing) reply = std::move(result);
    }
    if (!request.key.empty()) answers_by_key_[request.key] = {request.form, reply};
  }
  if (fault == Fault::kHoldAnswer) {
    keys_in_use_.insert(request.key);
    mutex_.Await(absl::Condition(&released_));
    keys_in_use_.erase(request.key);
  }
  if (fault == Fault::kLoseAnswerAndForgetKey) answers_by_key_.erase(request.key);
  if (fault == Fault::kLoseAnswer || fault == Fault::kLoseAnswerAndForgetKey) return std::nullopt;
  return reply;
}

void StripeFake::Inject(const std::string& action, Fault fault, int times) {
  const absl::MutexLock lock(mutex_);
  faults_[action].insert(faults_[action].end(), times, fault);
}

void StripeFake::ClearFaults() {
  Edit([&](StripeBook&) { faults_.clear(); });
}

void StripeFake::AwaitHeld() {
  Await("a request to be held", [&] {
    const absl::MutexLock lock(mutex_);
    return !keys_in_use_.empty();
  });
}

void StripeFake::Release() {
  Edit([&](StripeBook&) { released_ = true; });
}

void StripeFake::ForgetKeys() {
  Edit([&](StripeBook&) { answers_by_key_.clear(); });
}

StripeBook StripeFake::book() {
  const absl::MutexLock lock(mutex_);
  return book_;
}

void StripeFake::Edit(const std::function<void(StripeBook&)>& edit) {
  const absl::MutexLock lock(mutex_);
  edit(book_);
}

std::vector<StripeFake::Request> StripeFake::requests(std::string_view action) {
  const absl::MutexLock lock(mutex_);
  std::vector<Request> matching;
  std::ranges::copy_if(requests_, std::back_inserter(matching), [&](const Request& request) {
    return action.empty()
               ? request.action != "list_events" && request.action != "list_balance_transactions"
               : request.action == action;
  });
  return matching;
}

}  // namespace oncepay::test
