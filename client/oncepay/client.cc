#include "oncepay/client.h"

#include <grpcpp/create_channel.h>

#include <atomic>
#include <numeric>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "oncepay/retry.h"
#include "payments/v1/account_service.grpc.pb.h"
#include "payments/v1/audit_service.grpc.pb.h"
#include "payments/v1/event_service.grpc.pb.h"
#include "payments/v1/idempotency_service.grpc.pb.h"
#include "payments/v1/operator_service.grpc.pb.h"
#include "payments/v1/order_service.grpc.pb.h"
#include "payments/v1/payment_service.grpc.pb.h"
#include "payments/v1/report_service.grpc.pb.h"
#include "payments/v1/saved_method_service.grpc.pb.h"
#include "payments/v1/webhook_service.grpc.pb.h"

namespace oncepay {
namespace {

using Operator = pb::OperatorService::Stub;
using Payments = pb::PaymentService::Stub;
using Reports = pb::ReportService::Stub;
using SavedMethods = pb::SavedMethodService::Stub;
using Webhooks = pb::WebhookService::Stub;
template <typename Stub, typename Request, typename Response>
using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

bool IsLoopback(std::string_view address) {
  const std::string host = absl::AsciiStrToLower(address.substr(0, address.rfind(':')));
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
}

std::shared_ptr<grpc::Channel> Connect(const ClientOptions& options) {
  const std::string& address = options.address;
  const bool loopback = IsLoopback(address);
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  if (loopback) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetLoadBalancingPolicyName("round_robin");
  if (options.credentials != nullptr)
    return grpc::CreateCustomChannel(address, options.credentials, arguments);
  return grpc::CreateCustomChannel(
      address, loopback ? grpc::InsecureChannelCredentials() : grpc::SslCredentials({}), arguments);
}

// gRPC aborts the process on metadata that it cannot send.
bool IsSendable(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isprint); }

template <typename Request>
Request WithId(const std::string& id) {
  Request request;
  request.set_id(id);
  return request;
}

}  // namespace

struct Client::State {
  // An error from here means that nothing has been sent.
  absl::Status CheckReady() {
    if (reached) return absl::OkStatus();
    for (const auto& [name, value] : options.metadata) {
      if (name.empty() || !IsSendable(value) ||
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos) {
        return absl::InvalidArgumentError(
            "A metadata name must be a lower-case word, and a token or a metadata value printable "
            "ASCII.");
      }
    }
    reached = channel->WaitForConnected(
        absl::ToChronoTime(absl::Now() + std::min(options.timeout, absl::Seconds(3))));
    return reached ? absl::OkStatus()
                   : absl::UnavailableError(
                         absl::StrCat("Cannot connect to ", options.address,
                                      ". Check the address, and whether it expects TLS."));
  }

  void Prepare(grpc::ClientContext& context, absl::Time deadline) const {
    context.set_deadline(absl::ToChronoTime(deadline));
    for (const auto& [name, value] : options.metadata) context.AddMetadata(name, value);
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Attempt(Method<Stub, Request, Response> method, const Request& request,
                                   const retry::Backoff& backoff,
                                   const Idempotency& idempotency = {}) {
    grpc::ClientContext context;
    Prepare(context, std::min(backoff.deadline(), absl::Now() + options.attempt_timeout));
    if (!idempotency.key.empty()) context.AddMetadata("idempotency-key", idempotency.key);
    if (idempotency.first_sent)
      context.AddMetadata("idempotency-first-sent",
                          absl::FormatTime(*idempotency.first_sent, absl::UTCTimeZone()));
    Response response;
    Stub stub(channel);
    const grpc::Status status = (stub.*method)(&context, request, &response);
    if (!status.ok()) return retry::ToStatus(status);
    return response;
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(Method<Stub, Request, Response> method, const Request& request,
                                const Idempotency& idempotency = {},
                                std::optional<retry::Backoff> backoff = {}) {
    if (absl::Status ready = CheckReady(); !ready.ok()) return ready;
    if (!backoff) backoff.emplace(options);
    const absl::Time first_sent = idempotency.first_sent.value_or(absl::Now());
    for (bool doubtful = false;;) {
      absl::StatusOr<Response> result = Attempt(method, request, *backoff, idempotency);
      doubtful |= retry::IsDoubtful(result.status());
      if (result.ok()) return result;
      if (backoff->SleepAfter(result.status())) continue;
      return doubtful && !idempotency.key.empty()
                 ? retry::WithUnknownOutcome(result.status(), idempotency.key, first_sent)
                 : result.status();
    }
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Mutate(Method<Stub, Request, Response> method, const Request& request,
                                  Idempotency idempotency) {
    if (idempotency.key.empty()) idempotency.key = NewIdempotencyKey();
    if (!IsSendable(idempotency.key))
      return absl::InvalidArgumentError(
          "The idempotency key must have only printable ASCII characters.");
    return Call(method, request, idempotency);
  }

  // Calls again while the resource has one of the statuses that `goes_on`, and time is left.
  template <typename Request, typename Resource>
  absl::StatusOr<Resource> Wait(Method<Payments, Request, Resource> method, const Request& request,
                                std::initializer_list<int> goes_on) {
    const retry::Backoff backoff(options);
    while (true) {
      absl::StatusOr<Resource> resource = Call(method, request, {}, backoff);
      if (!resource.ok() || std::ranges::count(goes_on, resource->status()) == 0 ||
          absl::Now() + absl::Seconds(1) >= backoff.deadline())
        return resource;
    }
  }

  ClientOptions options;
  std::shared_ptr<grpc::Channel> channel;
  std::atomic<bool> reached = false;
};

Client::Client(ClientOptions options) : state_(std::make_shared<State>()) {
  if (!options.token.empty())
    options.metadata.emplace_back(
        "authorization", absl::StrCat("Bearer ", absl::StripAsciiWhitespace(options.token)));
  state_->channel = Connect(options);
  state_->options = std::move(options);
}

absl::StatusOr<pb::CreatePaymentResponse> Client::CreatePayment(
    const pb::CreatePaymentRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Payments::CreatePayment, request, std::move(idempotency));
}

absl::StatusOr<pb::ConfirmPaymentResponse> Client::ConfirmPayment(
    const pb::ConfirmPaymentRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Payments::ConfirmPayment, request, std::move(idempotency));
}

absl::StatusOr<pb::CapturePaymentResponse> Client::CapturePayment(
    const pb::CapturePaymentRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Payments::CapturePayment, request, std::move(idempotency));
}

absl::StatusOr<pb::CancelPaymentResponse> Client::CancelPayment(
    const pb::CancelPaymentRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Payments::CancelPayment, request, std::move(idempotency));
}

absl::StatusOr<pb::CreateRefundResponse> Client::CreateRefund(
    const pb::CreateRefundRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Payments::CreateRefund, request, std::move(idempotency));
}

absl::StatusOr<pb::RedactPaymentResponse> Client::RedactPayment(
    const pb::RedactPaymentRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Payments::RedactPayment, request, std::move(idempotency));
}

absl::StatusOr<pb::CreateOrderResponse> Client::CreateOrder(const pb::CreateOrderRequest& request,
                                                            Idempotency idempotency) const {
  return state_->Mutate(&pb::OrderService::Stub::CreateOrder, request, std::move(idempotency));
}

std::vector<absl::StatusOr<pb::CreatePaymentResponse>> Client::BatchCreatePayments(
    pb::BatchCreatePaymentsRequest request, std::optional<absl::Time> first_sent) const {
  const absl::Time start = absl::Now();
  const absl::Status ready = state_->CheckReady();
  std::vector<absl::StatusOr<pb::CreatePaymentResponse>> results(
      request.items_size(), ready.ok() ? absl::UnknownError("") : ready);
  if (!ready.ok()) return results;
  for (auto& item : *request.mutable_items()) {
    if (item.idempotency_key().empty()) item.set_idempotency_key(NewIdempotencyKey());
  }
  std::vector<int> open(results.size());
  std::iota(open.begin(), open.end(), 0);
  std::vector<bool> doubtful(results.size());
  retry::Backoff backoff(state_->options);
  do {
    pb::BatchCreatePaymentsRequest part;
    for (const int index : open) *part.add_items() = request.items(index);
    auto answer =
        state_->Attempt(&Payments::BatchCreatePayments, part, backoff, {.first_sent = first_sent});
    if (answer.ok() && answer->results_size() != part.items_size())
      answer = absl::InternalError("The batch's answer has the wrong number of results.");
    for (int position = 0; const int index : std::exchange(open, {})) {
      auto* result = answer.ok() ? answer->mutable_results(position++) : nullptr;
      if (result != nullptr && !result->has_error()) {
        results[index] = std::move(*result->mutable_response());
        continue;
      }
      const absl::Status error =
          result != nullptr ? retry::ToStatus(result->error()) : answer.status();
      doubtful[index] = doubtful[index] || retry::IsDoubtful(error);
      results[index] =
          doubtful[index] ? retry::WithUnknownOutcome(error, request.items(index).idempotency_key(),
                                                      first_sent.value_or(start))
                          : error;
      if (retry::IsWorthRetrying(error)) open.push_back(index);
    }
  } while (!open.empty() && backoff.SleepAfter(results[open.front()].status()));
  return results;
}

absl::StatusOr<pb::Payment> Client::GetPayment(const std::string& id) const {
  return state_->Call(&Payments::GetPayment, WithId<pb::GetPaymentRequest>(id));
}

absl::StatusOr<pb::Payment> Client::WaitPayment(const std::string& id) const {
  return state_->Wait(&Payments::WaitPayment, WithId<pb::WaitPaymentRequest>(id),
                      {pb::PAYMENT_STATUS_PROCESSING});
}

absl::StatusOr<pb::Payment> Client::WaitPaymentPastAction(const std::string& id) const {
  auto request = WithId<pb::WaitPaymentRequest>(id);
  request.set_past_action(true);
  return state_->Wait(&Payments::WaitPayment, request,
                      {pb::PAYMENT_STATUS_PROCESSING, pb::PAYMENT_STATUS_REQUIRES_ACTION});
}

absl::StatusOr<pb::Refund> Client::WaitRefund(const std::string& id) const {
  return state_->Wait(&Payments::WaitRefund, WithId<pb::WaitRefundRequest>(id),
                      {pb::REFUND_STATUS_PROCESSING});
}

absl::StatusOr<pb::Dispute> Client::GetDispute(const std::string& id) const {
  return state_->Call(&Payments::GetDispute, WithId<pb::GetDisputeRequest>(id));
}

absl::StatusOr<pb::ListDisputesResponse> Client::ListDisputes(
    const pb::ListDisputesRequest& request) const {
  return state_->Call(&Payments::ListDisputes, request);
}

absl::StatusOr<pb::Refund> Client::GetRefund(const std::string& id) const {
  return state_->Call(&Payments::GetRefund, WithId<pb::GetRefundRequest>(id));
}

absl::StatusOr<pb::Order> Client::GetOrder(const std::string& id) const {
  return state_->Call(&pb::OrderService::Stub::GetOrder, WithId<pb::GetOrderRequest>(id));
}

absl::StatusOr<pb::ListPaymentsResponse> Client::ListPayments(
    const pb::ListPaymentsRequest& request) const {
  return state_->Call(&Payments::ListPayments, request);
}

absl::StatusOr<pb::ListRefundsResponse> Client::ListRefunds(
    const pb::ListRefundsRequest& request) const {
  return state_->Call(&Payments::ListRefunds, request);
}

absl::StatusOr<pb::LookupKeyResponse> Client::LookupKey(const pb::LookupKeyRequest& request) const {
  return state_->Call(&pb::IdempotencyService::Stub::LookupKey, request);
}

absl::StatusOr<pb::VoidKeyResponse> Client::VoidKey(const pb::VoidKeyRequest& request) const {
  return state_->Call(&pb::IdempotencyService::Stub::VoidKey, request);
}

absl::StatusOr<pb::ListEventsResponse> Client::ListEvents(
    const pb::ListEventsRequest& request) const {
  return state_->Call(&pb::EventService::Stub::ListEvents, request);
}

absl::Status Client::WatchEvents(int64_t after_sequence,
                                 const std::function<bool(const pb::Event&)>& handle) const {
  if (absl::Status ready = state_->CheckReady(); !ready.ok()) return ready;
  pb::EventService::Stub stub(state_->channel);
  pb::WatchEventsRequest request;
  request.set_after_sequence(after_sequence);
  for (retry::Backoff backoff(state_->options);;) {
    grpc::ClientContext context;
    state_->Prepare(context, absl::InfiniteFuture());
    const absl::Time start = absl::Now();
    const auto stream = stub.WatchEvents(&context, request);
    for (pb::Event event; stream->Read(&event);) {
      request.set_after_sequence(event.sequence());
      backoff = retry::Backoff(state_->options);
      if (handle(event)) continue;
      context.TryCancel();
      return absl::OkStatus();
    }
    // A stream that lasted was working, even if the feed was quiet.
    if (absl::Now() - start > state_->options.attempt_timeout)
      backoff = retry::Backoff(state_->options);
    if (absl::Status status = retry::ToStatus(stream->Finish()); !backoff.SleepAfter(status))
      return status;
  }
}

absl::StatusOr<pb::CreateWebhookEndpointResponse> Client::CreateWebhookEndpoint(
    const pb::CreateWebhookEndpointRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Webhooks::CreateWebhookEndpoint, request, std::move(idempotency));
}

absl::StatusOr<pb::DeleteWebhookEndpointResponse> Client::DeleteWebhookEndpoint(
    const pb::DeleteWebhookEndpointRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Webhooks::DeleteWebhookEndpoint, request, std::move(idempotency));
}

absl::StatusOr<pb::RotateWebhookSecretResponse> Client::RotateWebhookSecret(
    const pb::RotateWebhookSecretRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Webhooks::RotateWebhookSecret, request, std::move(idempotency));
}

absl::StatusOr<pb::PauseWebhookEndpointResponse> Client::PauseWebhookEndpoint(
    const pb::PauseWebhookEndpointRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Webhooks::PauseWebhookEndpoint, request, std::move(idempotency));
}

absl::StatusOr<pb::ResumeWebhookEndpointResponse> Client::ResumeWebhookEndpoint(
    const pb::ResumeWebhookEndpointRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Webhooks::ResumeWebhookEndpoint, request, std::move(idempotency));
}

absl::StatusOr<pb::WebhookEndpoint> Client::GetWebhookEndpoint(const std::string& id) const {
  return state_->Call(&Webhooks::GetWebhookEndpoint, WithId<pb::GetWebhookEndpointRequest>(id));
}

absl::StatusOr<pb::ListWebhookEndpointsResponse> Client::ListWebhookEndpoints() const {
  return state_->Call(&Webhooks::ListWebhookEndpoints, pb::ListWebhookEndpointsRequest());
}

absl::StatusOr<pb::Summary> Client::GetSummary(const pb::GetSummaryRequest& request) const {
  return state_->Call(&Reports::GetSummary, request);
}

absl::StatusOr<pb::ListSettlementsResponse> Client::ListSettlements(
    const pb::ListSettlementsRequest& request) const {
  return state_->Call(&Reports::ListSettlements, request);
}

absl::StatusOr<pb::ListDiscrepanciesResponse> Client::ListDiscrepancies(
    const pb::ListDiscrepanciesRequest& request) const {
  return state_->Call(&Reports::ListDiscrepancies, request);
}

absl::StatusOr<pb::SavedMethod> Client::GetSavedMethod(const std::string& id) const {
  return state_->Call(&SavedMethods::GetSavedMethod, WithId<pb::GetSavedMethodRequest>(id));
}

absl::StatusOr<pb::ListSavedMethodsResponse> Client::ListSavedMethods(
    const pb::ListSavedMethodsRequest& request) const {
  return state_->Call(&SavedMethods::ListSavedMethods, request);
}

absl::StatusOr<pb::DeleteSavedMethodResponse> Client::DeleteSavedMethod(
    const pb::DeleteSavedMethodRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&SavedMethods::DeleteSavedMethod, request, std::move(idempotency));
}

absl::StatusOr<pb::ListAccountsResponse> Client::ListAccounts(
    const pb::ListAccountsRequest& request) const {
  return state_->Call(&pb::AccountService::Stub::ListAccounts, request);
}

absl::StatusOr<pb::Activity> Client::GetActivity(const pb::GetActivityRequest& request) const {
  return state_->Call(&Reports::GetActivity, request);
}

absl::StatusOr<pb::ListPayoutsResponse> Client::ListPayouts(
    const pb::ListPayoutsRequest& request) const {
  return state_->Call(&Reports::ListPayouts, request);
}

absl::StatusOr<pb::Caller> Client::GetCaller() const {
  return state_->Call(&pb::AccountService::Stub::GetCaller, pb::GetCallerRequest());
}

absl::StatusOr<pb::ListAuditEntriesResponse> Client::ListAuditEntries(
    const pb::ListAuditEntriesRequest& request) const {
  return state_->Call(&pb::AuditService::Stub::ListAuditEntries, request);
}

absl::StatusOr<pb::ListOperationsResponse> Client::ListOperations(
    const pb::ListOperationsRequest& request) const {
  return state_->Call(&Operator::ListOperations, request);
}

absl::StatusOr<pb::RetryOperationResponse> Client::RetryOperation(
    const pb::RetryOperationRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Operator::RetryOperation, request, std::move(idempotency));
}

absl::StatusOr<pb::ResolveOperationResponse> Client::ResolveOperation(
    const pb::ResolveOperationRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Operator::ResolveOperation, request, std::move(idempotency));
}

absl::StatusOr<pb::ListOpenDiscrepanciesResponse> Client::ListOpenDiscrepancies() const {
  return state_->Call(&Operator::ListOpenDiscrepancies, pb::ListOpenDiscrepanciesRequest());
}

absl::StatusOr<pb::CloseDiscrepancyResponse> Client::CloseDiscrepancy(
    const pb::CloseDiscrepancyRequest& request, Idempotency idempotency) const {
  return state_->Mutate(&Operator::CloseDiscrepancy, request, std::move(idempotency));
}

absl::StatusOr<pb::ListAllAccountsResponse> Client::ListAllAccounts() const {
  return state_->Call(&Operator::ListAllAccounts, pb::ListAllAccountsRequest());
}

absl::StatusOr<pb::ListReplicasResponse> Client::ListReplicas() const {
  return state_->Call(&Operator::ListReplicas, pb::ListReplicasRequest());
}

absl::StatusOr<pb::Owner> Client::FindOwner(const pb::FindOwnerRequest& request) const {
  return state_->Call(&Operator::FindOwner, request);
}

std::string NewIdempotencyKey() {
  thread_local std::random_device random;
  return absl::StrFormat("%08x-%04x-4%03x-%04x-%04x%08x", random(), random() & 0xffff,
                         random() & 0xfff, (random() & 0x3fff) | 0x8000, random() & 0xffff,
                         random());
}

}  // namespace oncepay
