#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/security/credentials.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "payments/v1/account_service.pb.h"
#include "payments/v1/audit_service.pb.h"
#include "payments/v1/event_service.pb.h"
#include "payments/v1/idempotency_service.pb.h"
#include "payments/v1/operator_service.pb.h"
#include "payments/v1/order_service.pb.h"
#include "payments/v1/payment_service.pb.h"
#include "payments/v1/report_service.pb.h"
#include "payments/v1/saved_method_service.pb.h"
#include "payments/v1/webhook_service.pb.h"

namespace oncepay {

namespace pb = ::payments::v1;

struct ClientOptions {
  std::string address = "127.0.0.1:50051";
  // Null: plaintext on loopback, else TLS against the system's roots.
  std::shared_ptr<grpc::ChannelCredentials> credentials;
  // An API key or a JWT.
  std::string token;
  // Sent with every call.
  std::vector<std::pair<std::string, std::string>> metadata;
  // For a call with all its retries, and for one attempt.
  absl::Duration timeout = absl::Seconds(30);
  absl::Duration attempt_timeout = absl::Seconds(10);
  std::function<void(absl::Duration)> sleep = absl::SleepFor;
};

struct Idempotency {
  // Empty: one is generated, and used for every attempt. Store your own before the call to be
  // safe from a crash of your process too.
  std::string key;
  // For a key that may have been sent long ago: the server then refuses rather than charge again.
  std::optional<absl::Time> first_sent;
};

// Calls Oncepay, and retries with backoff while that may help. Thread-safe, and cheap to copy.
// Errors keep the server's details as payloads; the functions below read them.
class Client {
 public:
  explicit Client(ClientOptions options = {});

  absl::StatusOr<pb::CreatePaymentResponse> CreatePayment(const pb::CreatePaymentRequest& request,
                                                          Idempotency idempotency = {}) const;
  absl::StatusOr<pb::ConfirmPaymentResponse> ConfirmPayment(
      const pb::ConfirmPaymentRequest& request, Idempotency idempotency = {}) const;
  absl::StatusOr<pb::CapturePaymentResponse> CapturePayment(
      const pb::CapturePaymentRequest& request, Idempotency idempotency = {}) const;
  absl::StatusOr<pb::CancelPaymentResponse> CancelPayment(const pb::CancelPaymentRequest& request,
                                                          Idempotency idempotency = {}) const;
  absl::StatusOr<pb::CreateRefundResponse> CreateRefund(const pb::CreateRefundRequest& request,
                                                        Idempotency idempotency = {}) const;
  absl::StatusOr<pb::RedactPaymentResponse> RedactPayment(const pb::RedactPaymentRequest& request,
                                                          Idempotency idempotency = {}) const;
  absl::StatusOr<pb::CreateOrderResponse> CreateOrder(const pb::CreateOrderRequest& request,
                                                      Idempotency idempotency = {}) const;
  // What CreatePayment would return for each item. Only items that need it are sent again.
  // `first_sent` is as in Idempotency, and covers every item.
  std::vector<absl::StatusOr<pb::CreatePaymentResponse>> BatchCreatePayments(
      pb::BatchCreatePaymentsRequest request, std::optional<absl::Time> first_sent = {}) const;

  absl::StatusOr<pb::Payment> GetPayment(const std::string& id) const;
  // Returns the payment as it stands if it is still processing near the end of the timeout.
  absl::StatusOr<pb::Payment> WaitPayment(const std::string& id) const;
  // The same, but it also waits through REQUIRES_ACTION, and has the processor asked now.
  absl::StatusOr<pb::Payment> WaitPaymentPastAction(const std::string& id) const;
  absl::StatusOr<pb::Refund> GetRefund(const std::string& id) const;
  // As WaitPayment.
  absl::StatusOr<pb::Refund> WaitRefund(const std::string& id) const;
  absl::StatusOr<pb::Dispute> GetDispute(const std::string& id) const;
  absl::StatusOr<pb::ListDisputesResponse> ListDisputes(
      const pb::ListDisputesRequest& request) const;
  absl::StatusOr<pb::Order> GetOrder(const std::string& id) const;
  absl::StatusOr<pb::ListPaymentsResponse> ListPayments(
      const pb::ListPaymentsRequest& request) const;
  absl::StatusOr<pb::ListRefundsResponse> ListRefunds(const pb::ListRefundsRequest& request) const;
  absl::StatusOr<pb::LookupKeyResponse> LookupKey(const pb::LookupKeyRequest& request) const;
  absl::StatusOr<pb::VoidKeyResponse> VoidKey(const pb::VoidKeyRequest& request) const;
  absl::StatusOr<pb::ListEventsResponse> ListEvents(const pb::ListEventsRequest& request) const;
  // Gives each event to `handle` until that returns false. It resumes a broken stream by itself.
  absl::Status WatchEvents(int64_t after_sequence,
                           const std::function<bool(const pb::Event&)>& handle) const;

  absl::StatusOr<pb::CreateWebhookEndpointResponse> CreateWebhookEndpoint(
      const pb::CreateWebhookEndpointRequest& request, Idempotency idempotency = {}) const;
  absl::StatusOr<pb::DeleteWebhookEndpointResponse> DeleteWebhookEndpoint(
      const pb::DeleteWebhookEndpointRequest& request, Idempotency idempotency = {}) const;
  absl::StatusOr<pb::RotateWebhookSecretResponse> RotateWebhookSecret(
      const pb::RotateWebhookSecretRequest& request, Idempotency idempotency = {}) const;
  absl::StatusOr<pb::PauseWebhookEndpointResponse> PauseWebhookEndpoint(
      const pb::PauseWebhookEndpointRequest& request, Idempotency idempotency = {}) const;
  absl::StatusOr<pb::ResumeWebhookEndpointResponse> ResumeWebhookEndpoint(
      const pb::ResumeWebhookEndpointRequest& request, Idempotency idempotency = {}) const;
  absl::StatusOr<pb::WebhookEndpoint> GetWebhookEndpoint(const std::string& id) const;
  absl::StatusOr<pb::ListWebhookEndpointsResponse> ListWebhookEndpoints() const;

  absl::StatusOr<pb::SavedMethod> GetSavedMethod(const std::string& id) const;
  absl::StatusOr<pb::ListSavedMethodsResponse> ListSavedMethods(
      const pb::ListSavedMethodsRequest& request) const;
  absl::StatusOr<pb::DeleteSavedMethodResponse> DeleteSavedMethod(
      const pb::DeleteSavedMethodRequest& request, Idempotency idempotency = {}) const;

  absl::StatusOr<pb::Summary> GetSummary(const pb::GetSummaryRequest& request) const;
  absl::StatusOr<pb::ListSettlementsResponse> ListSettlements(
      const pb::ListSettlementsRequest& request) const;
  absl::StatusOr<pb::ListDiscrepanciesResponse> ListDiscrepancies(
      const pb::ListDiscrepanciesRequest& request) const;

  absl::StatusOr<pb::ListAccountsResponse> ListAccounts(
      const pb::ListAccountsRequest& request) const;
  absl::StatusOr<pb::Activity> GetActivity(const pb::GetActivityRequest& request) const;
  absl::StatusOr<pb::ListPayoutsResponse> ListPayouts(const pb::ListPayoutsRequest& request) const;
  absl::StatusOr<pb::Caller> GetCaller() const;
  absl::StatusOr<pb::ListAuditEntriesResponse> ListAuditEntries(
      const pb::ListAuditEntriesRequest& request) const;

  // These need the scope `operate`.
  absl::StatusOr<pb::ListOperationsResponse> ListOperations(
      const pb::ListOperationsRequest& request) const;
  absl::StatusOr<pb::RetryOperationResponse> RetryOperation(
      const pb::RetryOperationRequest& request, Idempotency idempotency = {}) const;
  absl::StatusOr<pb::ResolveOperationResponse> ResolveOperation(
      const pb::ResolveOperationRequest& request, Idempotency idempotency = {}) const;
  absl::StatusOr<pb::ListOpenDiscrepanciesResponse> ListOpenDiscrepancies() const;
  absl::StatusOr<pb::CloseDiscrepancyResponse> CloseDiscrepancy(
      const pb::CloseDiscrepancyRequest& request, Idempotency idempotency = {}) const;
  absl::StatusOr<pb::ListAllAccountsResponse> ListAllAccounts() const;
  absl::StatusOr<pb::ListReplicasResponse> ListReplicas() const;
  absl::StatusOr<pb::Owner> FindOwner(const pb::FindOwnerRequest& request) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Set if the mutation may have taken effect, or may yet, whatever the error's code. Send it again
// with this, which is safe however late; or call VoidKey.
std::optional<Idempotency> UnknownOutcome(const absl::Status& status);
// Its key alone, which protects a resend only while the key lives.
std::optional<std::string> UnknownOutcomeKey(const absl::Status& status);
// From the error's google.rpc.ErrorInfo; empty if absent.
std::string ErrorReason(const absl::Status& status);
std::string ErrorDetail(const absl::Status& status, const std::string& name);

// A random UUID.
std::string NewIdempotencyKey();

}  // namespace oncepay
