#include "api/batch.h"
#include "api/methods.h"
#include "api/services.h"
#include "api/unary.h"
#include "payments/queries.h"
#include "payments/v1/payment_service.grpc.pb.h"

namespace oncepay {
namespace {

// Early enough for the answer to arrive in time, though the lookout may be 100 ms late.
absl::Time WaitUntil(const Caller& caller) {
  const absl::Time now = absl::Now();
  const absl::Duration margin =
      std::clamp((caller.deadline - now) / 10, absl::Milliseconds(250), absl::Seconds(1));
  return std::min(caller.deadline - margin, now + limits::kLongestPaymentWait);
}

void WaitFor(OwnedCall call, const std::string& id, pb::Payment* response) {
  const auto read = [id](Session& session, const std::string& user) {
    return GetPayment(session, user, id);
  };
  const Caller caller = call->caller();
  Readers& readers = call->backend().readers;
  readers.Submit<pb::Payment>(
      caller, [=](Session& session) { return read(session, caller.user); },
      [=, call = std::move(call)](absl::StatusOr<pb::Payment> payment) mutable {
        const absl::Time until = WaitUntil(caller);
        if (!payment.ok() || payment->status() != pb::PAYMENT_STATUS_PROCESSING ||
            until <= absl::Now()) {
          if (payment.ok()) response->Swap(&*payment);
          return Finish(std::move(call), payment.status());
        }
        const Context& context = call->context();
        Lookout& lookout = call->backend().payment_lookout;
        lookout.Add({caller.user, id, until, [&context] { return context.IsCancelled(); },
                     [=, call = std::move(call)](const absl::StatusOr<bool>& changed) mutable {
                       if (!changed.ok()) return Finish(std::move(call), changed.status());
                       const Caller again = call->CallerFrom(absl::Now());
                       FinishWithRead(std::move(call), again, response, read);
                     }});
      });
}

class PaymentService final : public pb::PaymentService::CallbackService {
 public:
  explicit PaymentService(const Backend& backend) : backend_(backend) {}

  Reactor* CreatePayment(Context* context, const pb::CreatePaymentRequest* request,
                         pb::CreatePaymentResponse* response) override {
    return ServeMutation(backend_, context, kCreatePayment, backend_.payment_creator, request,
                         response);
  }

  Reactor* BatchCreatePayments(Context* context, const pb::BatchCreatePaymentsRequest* request,
                               pb::BatchCreatePaymentsResponse* response) override {
    return ServeBatch(backend_, context, request, response);
  }

  Reactor* ConfirmPayment(Context* context, const pb::ConfirmPaymentRequest* request,
                          pb::ConfirmPaymentResponse* response) override {
    return ServeMutation(backend_, context, kConfirmPayment, backend_.payment_changer, request,
                         response);
  }

  Reactor* CapturePayment(Context* context, const pb::CapturePaymentRequest* request,
                          pb::CapturePaymentResponse* response) override {
    return ServeMutation(backend_, context, kCapturePayment, backend_.payment_changer, request,
                         response);
  }

  Reactor* CancelPayment(Context* context, const pb::CancelPaymentRequest* request,
                         pb::CancelPaymentResponse* response) override {
    return ServeMutation(backend_, context, kCancelPayment, backend_.payment_changer, request,
                         response);
  }

  Reactor* CreateRefund(Context* context, const pb::CreateRefundRequest* request,
                        pb::CreateRefundResponse* response) override {
    return ServeMutation(backend_, context, kCreateRefund, backend_.payment_changer, request,
                         response);
  }

  Reactor* GetPayment(Context* context, const pb::GetPaymentRequest* request,
                      pb::Payment* response) override {
    return ServeGet(backend_, context, "/payments.v1.PaymentService/GetPayment", request->id(),
                    response, oncepay::GetPayment);
  }

  Reactor* GetRefund(Context* context, const pb::GetRefundRequest* request,
                     pb::Refund* response) override {
    return ServeGet(backend_, context, "/payments.v1.PaymentService/GetRefund", request->id(),
                    response, oncepay::GetRefund);
  }

  Reactor* ListPayments(Context* context, const pb::ListPaymentsRequest* request,
                        pb::ListPaymentsResponse* response) override {
    return ServeList(context, "/payments.v1.PaymentService/ListPayments", *request, response,
                     oncepay::ListPayments, /*is_slow=*/request->include_total_size());
  }

  Reactor* ListRefunds(Context* context, const pb::ListRefundsRequest* request,
                       pb::ListRefundsResponse* response) override {
    return ServeList(context, "/payments.v1.PaymentService/ListRefunds", *request, response,
                     oncepay::ListRefunds);
  }

  Reactor* WaitPayment(Context* context, const pb::WaitPaymentRequest* request,
                       pb::Payment* response) override {
    return Serve(backend_, context, "/payments.v1.PaymentService/WaitPayment",
                 {.waits = 1, .bytes = request->ByteSizeLong()}, [=](OwnedCall call) {
                   std::string id = request->id();
                   Violations violations;
                   NormalizeId("id", id, violations);
                   violations.empty() ? WaitFor(std::move(call), id, response)
                                      : Finish(std::move(call), violations.ToStatus());
                 });
  }

 private:
  template <typename Request, typename Response, typename Query>
  Reactor* ServeList(Context* context, std::string_view method, Request request, Response* response,
                     Query query, bool is_slow = false) {
    const Violations violations = Normalize(request);
    return ServeQuery(backend_, context, method, violations, std::move(request), response, query,
                      is_slow);
  }

  const Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewPaymentService(const Backend& backend) {
  return std::make_unique<PaymentService>(backend);
}

}  // namespace oncepay
