#include "api/batch.h"
#include "api/methods.h"
#include "api/unary.h"
#include "payments/queries.h"

namespace oncepay {
namespace {

// Early enough for the answer to arrive in time, though the lookout may be 100 ms late.
absl::Time WaitUntil(const Caller& caller) {
  const absl::Time now = absl::Now();
  const absl::Duration margin =
      std::clamp((caller.deadline - now) / 10, absl::Milliseconds(250), absl::Seconds(1));
  return std::min(caller.deadline - margin, now + limits::kLongestPaymentWait);
}

// The lookout asks for all waits at once, so the payment itself is read only when the wait is over.
void WaitFor(OwnedCall call, const std::string& id, pb::Payment* response) {
  const Caller caller = call->caller();
  const Transport& transport = call->transport();
  Lookout& lookout = call->backend().payment_lookout;
  lookout.Add({caller.user, id, WaitUntil(caller), [&transport] { return transport.IsCancelled(); },
               [=, call = std::move(call)](const absl::StatusOr<bool>& changed) mutable {
                 if (!changed.ok()) return Finish(std::move(call), changed.status());
                 const Caller now = call->CallerFrom(absl::Now());
                 FinishWithRead(std::move(call), now, response,
                                [id](Session& session, const std::string& user) {
                                  return GetPayment(session, user, id);
                                });
               }});
}

void WaitPayment(OwnedCall arrived, const pb::WaitPaymentRequest& request, pb::Payment* response) {
  Admit(std::move(arrived), {.waits = 1}, [&request, response](OwnedCall call) {
    std::string id = request.id();
    Violations violations;
    NormalizeId("id", id, violations);
    violations.empty() ? WaitFor(std::move(call), id, response)
                       : Finish(std::move(call), violations.ToStatus());
  });
}

void CreatePayment(OwnedCall call, const pb::CreatePaymentRequest& request,
                   pb::CreatePaymentResponse* response) {
  PaymentCreator& creator = call->backend().payment_creator;
  ServeMutation(std::move(call), creator, request, response);
}

template <typename Request, typename Response>
void ServeChange(OwnedCall call, const Request& request, Response* response) {
  PaymentChanger& changer = call->backend().payment_changer;
  ServeMutation(std::move(call), changer, request, response);
}

template <auto query, typename Request, typename Response>
void ServeList(OwnedCall call, const Request& request, Response* response) {
  Request normalized = request;
  const Violations violations = Normalize(normalized);
  bool counts = false;
  if constexpr (requires { request.include_total_size(); }) counts = request.include_total_size();
  ServeQuery(std::move(call), violations, std::move(normalized), response, query,
             /*is_slow=*/counts);
}

}  // namespace

void AddPaymentMethods(Handlers& handlers) {
  handlers.Add(kCreatePayment, CreatePayment);
  handlers.Add("/payments.v1.PaymentService/BatchCreatePayments", ServeBatch);
  handlers.Add(kConfirmPayment, ServeChange<pb::ConfirmPaymentRequest, pb::ConfirmPaymentResponse>);
  handlers.Add(kCapturePayment, ServeChange<pb::CapturePaymentRequest, pb::CapturePaymentResponse>);
  handlers.Add(kCancelPayment, ServeChange<pb::CancelPaymentRequest, pb::CancelPaymentResponse>);
  handlers.Add(kCreateRefund, ServeChange<pb::CreateRefundRequest, pb::CreateRefundResponse>);
  handlers.Add("/payments.v1.PaymentService/GetPayment",
               ServeGet<GetPayment, pb::GetPaymentRequest, pb::Payment>);
  handlers.Add("/payments.v1.PaymentService/GetRefund",
               ServeGet<GetRefund, pb::GetRefundRequest, pb::Refund>);
  handlers.Add("/payments.v1.PaymentService/ListPayments",
               ServeList<ListPayments, pb::ListPaymentsRequest, pb::ListPaymentsResponse>);
  handlers.Add("/payments.v1.PaymentService/ListRefunds",
               ServeList<ListRefunds, pb::ListRefundsRequest, pb::ListRefundsResponse>);
  handlers.Add("/payments.v1.PaymentService/WaitPayment", WaitPayment);
}

}  // namespace oncepay
