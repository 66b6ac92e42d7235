#include "support/stripe_fake.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/crypto.h"
#include "support/rest.h"
#include "support/stripe_endpoints.h"
#include "support/stripe_page.h"

namespace oncepay::test {
namespace {

using Fault = StripeFake::Fault;

constexpr std::string_view kPagePath = "/c/pay/";

StripeReply RateLimited(const std::string& reason) {
  StripeReply reply = StripeError(429, "invalid_request_error", "rate_limit");
  reply.headers["Stripe-Rate-Limited-Reason"] = reason;
  return reply;
}

std::optional<StripeReply> RefusalFor(Fault fault) {
  switch (fault) {
    case Fault::kConflict:
      return StripeError(409, "idempotency_error", "idempotency_key_in_use");
    case Fault::kRateLimit:
      return RateLimited("global-rate");
    case Fault::kLockTimeout:
      return StripeError(429, "invalid_request_error", "lock_timeout");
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

// The refusal of a request that Stripe would not begin to carry out.
std::optional<StripeReply> Validate(const StripeFake::Request& request, std::string_view account) {
  try {
    if (!request.version.empty() && !request.version.ends_with(".endive"))
      RefuseRequest("", "", "The stand-in has only the API versions of endive.");
    if (!request.content_type.empty() &&
        !request.content_type.starts_with("application/x-www-form-urlencoded"))
      RefuseRequest("", "", "The body must be a form.");
    if (request.key.size() > 255) RefuseRequest("", "", "The key has more than 255 characters.");
    if (request.action == "get_account" && request.api_key.starts_with("rk_"))
      RefuseRequest("", "", absl::StrCat("The key lacks a permission on '", account, "'."), 403);
    CheckStripeParameters(request.action, request.form);
    return std::nullopt;
  } catch (const StripeRefusal& refusal) {
    return refusal.reply();
  }
}

// Only a POST has one.
std::string IdempotencyKeyOf(const StripeFake::Request& request) {
  return request.method == "POST" ? request.key : "";
}

StripeReply Apply(StripeBook& book, const StripeFake::Request& request) {
  return book.Apply(request.action, RouteStripeRequest(request.method, request.path).id,
                    request.form);
}

}  // namespace

StripeFake::StripeFake()
    : http_([this](HttpServer::Request http) { return Serve(std::move(http)); }) {
  const absl::MutexLock lock(mutex_);
  for (Account* account : {&test_, &live_, &other_})
    account->book.page_url = absl::StrCat(url(), kPagePath);
}

HttpServer::Response StripeFake::ServePage(const HttpServer::Request& http) {
  const std::string session = http.path.substr(kPagePath.size());
  const absl::MutexLock lock(mutex_);
  for (Account* account : {&test_, &live_, &other_}) {
    if (account->book.sessions.contains(session))
      return ServeStripePage(account->book, session, http);
  }
  return {.status = 404, .json = "There is no such page.", .content_type = "text/plain"};
}

std::optional<HttpServer::Response> StripeFake::Serve(HttpServer::Request http) {
  if (http.path.starts_with(kPagePath)) return ServePage(http);
  const std::string& authorization = http.headers["authorization"];
  const Request request{RouteStripeRequest(http.method, http.path).action,
                        http.method,
                        http.path,
                        http.parameters,
                        http.headers["idempotency-key"],
                        http.headers["stripe-version"],
                        http.method == "POST" ? http.headers["content-type"] : "",
                        authorization.starts_with("Bearer ") ? authorization.substr(7) : ""};
  std::optional<StripeReply> reply;
  absl::Duration latency;
  {
    const absl::MutexLock lock(mutex_);
    if (request.method == "GET") ++traffic_.reads;
    if (!is_down_) reply = Limit(request);
    if (!reply) {
      latency = latency_;
      reply = Handle(request);
    }
  }
  absl::SleepFor(latency);
  if (!reply) return std::nullopt;
  reply->headers["Request-Id"] = "req_" + request.action;
  return HttpServer::Response{reply->status, reply->body.dump(), reply->headers};
}

Strings StripeFake::Flags(std::string_view api_key) const {
  return {"--processor=stripe", "--stripe-url",       url(),
          "--stripe-api-key",   std::string(api_key), "--processor-rate=100000"};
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

void StripeFake::UseDocumentedLimits() {
  Edit([&](StripeBook&) { has_documented_limits_ = true; });
}

void StripeFake::SetDown(bool is_down) {
  Edit([&](StripeBook&) { is_down_ = is_down; });
}

void StripeFake::RevokeKey(std::string_view api_key) {
  Edit([&](StripeBook&) { revoked_keys_.emplace(api_key); });
}

StripeFake::Traffic StripeFake::traffic() {
  const absl::MutexLock lock(mutex_);
  return traffic_;
}

std::optional<StripeReply> StripeFake::Limit(const Request& request) {
  struct Bucket {
    absl::Time* full_at;
    absl::Duration spacing;
    const char* reason;
  };
  std::vector<Bucket> buckets = {{&bucket_full_at_, spacing_, "global-rate"}};
  if (has_documented_limits_ && accounts_.contains(request.api_key)) {
    Account& account = *accounts_.at(request.api_key);
    buckets.push_back({&account.buckets[""], absl::Seconds(1) / (account.book.livemode ? 100 : 25),
                       "global-rate"});
    buckets.push_back({&account.buckets[request.action], absl::Seconds(1) / 25, "endpoint-rate"});
  }
  const absl::Time now = absl::Now();
  for (const Bucket& bucket : buckets) {
    if (std::max(*bucket.full_at, now) + bucket.spacing <= now + absl::Seconds(1)) continue;
    ++traffic_.refused;
    return RateLimited(bucket.reason);
  }
  for (const Bucket& bucket : buckets)
    *bucket.full_at = std::max(*bucket.full_at, now) + bucket.spacing;
  ++traffic_.accepted;
  return std::nullopt;
}

Fault StripeFake::NextFault(const std::string& action) {
  const bool takes_any = faults_[action].empty() && action != "get_account";
  std::deque<Fault>& queue = faults_[takes_any ? "" : action];
  if (queue.empty()) return Fault::kNone;
  const Fault fault = queue.front();
  queue.pop_front();
  return fault;
}

std::optional<StripeReply> StripeFake::Handle(const Request& request) {
  requests_.push_back(request);
  if (requests_.size() > 10000) requests_.pop_front();
  if (is_down_) return StripeError(503, "api_error");
  if (!accounts_.contains(request.api_key) || revoked_keys_.contains(request.api_key))
    return RefusalFor(Fault::kUnauthorized);
  Account& account = *accounts_.at(request.api_key);
  if (auto refusal = Validate(request, account.book.account)) return refusal;
  const std::string key = IdempotencyKeyOf(request);
  const bool is_in_use = !key.empty() && account.keys_in_use.contains(key);
  const Fault fault = is_in_use ? Fault::kConflict : NextFault(request.action);
  if (auto refusal = RefusalFor(fault)) return refusal;

  StripeReply reply = Execute(account, request, fault);
  if (fault == Fault::kHoldAnswer) {
    account.keys_in_use.insert(key);
    ++held_;
    mutex_.Await(absl::Condition(&released_));
    --held_;
    account.keys_in_use.erase(key);
  }
  if (fault == Fault::kLoseAnswerAndForgetKey) account.answers_by_key.erase(key);
  if (fault == Fault::kLoseAnswer || fault == Fault::kLoseAnswerAndForgetKey) return std::nullopt;
  return reply;
}

StripeReply StripeFake::Execute(Account& account, const Request& request, Fault fault) {
  const std::string key = IdempotencyKeyOf(request);
  if (account.answers_by_key.contains(key)) {
    const auto& [first, answer] = account.answers_by_key[key];
    if (first.path != request.path || first.form != request.form)
      return StripeError(400, "idempotency_error");
    return {answer.status, answer.body, {{"Idempotent-Replayed", "true"}}};
  }
  StripeReply reply = StripeError(fault == Fault::kDependencyFails ? 424 : 500, "api_error");
  if (fault == Fault::kApprovalRequired) {
    // The docs give neither its status nor what its key replays. Here the key never tells of an
    // approval.
    reply = StripeError(400, "invalid_request_error", "approval_required");
    account.paused.push_back(request);
  } else if (fault != Fault::kFailBeforeActing && fault != Fault::kDependencyFails) {
    StripeReply result = Apply(account.book, request);
    if (fault != Fault::kFailAfterActing) {
      reply = std::move(result);
    } else if (request.action == "create") {
      account.book.ids_behind_errors.insert(result.body.value("id", ""));
    }
  }
  if (!key.empty()) account.answers_by_key[key] = {request, reply};
  return reply;
}

int StripeFake::ApprovePaused() {
  const absl::MutexLock lock(mutex_);
  int approved = 0;
  for (Account* account : {&test_, &live_, &other_}) {
    for (const Request& request : std::exchange(account->paused, {})) {
      Apply(account->book, request);
      ++approved;
    }
  }
  return approved;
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
    return held_ > 0;
  });
}

void StripeFake::Release() {
  Edit([&](StripeBook&) { released_ = true; });
}

void StripeFake::ForgetKeys() {
  const absl::MutexLock lock(mutex_);
  for (Account* account : {&test_, &live_, &other_}) account->answers_by_key.clear();
}

StripeBook StripeFake::book(std::string_view api_key) {
  const absl::MutexLock lock(mutex_);
  return accounts_.at(api_key)->book;
}

void StripeFake::Edit(const std::function<void(StripeBook&)>& edit, std::string_view api_key) {
  const absl::MutexLock lock(mutex_);
  edit(accounts_.at(api_key)->book);
}

std::vector<StripeFake::Request> StripeFake::requests(std::string_view action) {
  const absl::MutexLock lock(mutex_);
  std::vector<Request> matching;
  std::ranges::copy_if(requests_, std::back_inserter(matching), [&](const Request& request) {
    return action.empty()
               ? !IsAmong(request.action, "get_account list_events list_balance_transactions")
               : request.action == action;
  });
  return matching;
}

}  // namespace oncepay::test
