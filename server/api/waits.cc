#include "api/waits.h"

#include "api/unary.h"
#include "payments/queries.h"
#include "processing/poll_jobs.h"

namespace oncepay {
namespace {

// Early enough for the answer to arrive in time, though the check may be 100 ms late.
absl::Time WaitUntil(const Caller& caller) {
  const absl::Time now = absl::Now();
  const absl::Duration margin =
      std::clamp((caller.deadline - now) / 10, absl::Milliseconds(250), absl::Seconds(1));
  return std::min(caller.deadline - margin, now + limits::kLongestPaymentWait);
}

// Calls `begin(OwnedCall, id)` if the call is let in and its id is valid.
template <typename Begin>
void AdmitWait(OwnedCall arrived, const std::string& given_id, Begin begin) {
  Admit(std::move(arrived), {.waits = 1}, [&given_id, begin](OwnedCall call) {
    std::string id = given_id;
    Violations violations;
    NormalizeId("id", id, violations);
    violations.empty() ? begin(std::move(call), id)
                       : Finish(std::move(call), violations.ToStatus());
  });
}

// Calls `then(OwnedCall, has_changed)`, unless the wait ends with an error, or with the payment.
template <typename Then>
void Await(OwnedCall call, std::string_view goal, const std::string& id, absl::Time until,
           pb::Payment* payment, const Then& then) {
  const Transport& transport = call->transport();
  const std::string user = call->caller().user;
  Waiters& waiters = call->backend().payment_waiters;
  waiters.Add(
      {user, id, until, [&transport] { return transport.IsCancelled(); },
       [then, payment, call = std::move(call)](const absl::StatusOr<bool>& changed) mutable {
         if (!changed.ok() || (payment != nullptr && !payment->id().empty()))
           return Finish(std::move(call), changed.status());
         then(std::move(call), *changed);
       },
       goal,
       [payment](const Row& row) {
         if (payment != nullptr && row.TextOrNull("id")) *payment = ReadPayment(row);
       }});
}

template <auto get, typename Resource>
void FinishWithResource(OwnedCall call, const std::string& id, Resource* response) {
  const Caller now = call->CallerFrom(absl::Now());
  FinishWithRead(std::move(call), now, response, [id](Session& session, const std::string& user) {
    return get(session, user, id);
  });
}

// There is something to ask only while the payer has yet to act, or the bank to answer them.
absl::StatusOr<bool> AskProcessor(Session& session, JobRunner& jobs, const OwnedId& id) {
  ABSL_ASSIGN_OR_RETURN(const pb::Payment payment, GetPayment(session, id.first, id.second));
  const bool waits_for_bank = payment.status() == pb::PAYMENT_STATUS_PROCESSING &&
                              !payment.return_url().empty() &&
                              !payment.processor_reference().empty();
  if (!payment.has_next_action() && !waits_for_bank) return false;
  ABSL_RETURN_IF_ERROR(ScheduleJobs(session, kPollJob,
                                    {{id.first, AttemptId(payment, CurrentIndex(payment)),
                                      payment.account(), Priority::kAwaited}}));
  jobs.Wake(kPollJob, payment.account());
  return true;
}

// The processor may hear of the payer a little after the shop does, so it is asked again, less and
// less often.
struct WaitPastAction {
  void Ask(OwnedCall call) const {
    const Caller now = call->CallerFrom(absl::Now());
    Readers& readers = call->backend().readers;
    JobRunner& jobs = call->backend().jobs;
    readers.Submit<bool>(
        now,
        [owned = OwnedId(now.user, id), &jobs](Session& session) {
          return AskProcessor(session, jobs, owned);
        },
        [*this, call = std::move(call)](const absl::StatusOr<bool>& asked) mutable {
          if (!asked.ok()) return Finish(std::move(call), asked.status());

          Wait(std::move(call));
        });
  }

  void Wait(OwnedCall call) const {
    Await(std::move(call), kUntilPastAction, id, std::min(until, absl::Now() + pause), response,
          [*this](OwnedCall waited, bool has_changed) {
            if (has_changed || absl::Now() >= until)
              return FinishWithResource<GetPayment>(std::move(waited), id, response);
            WaitPastAction{id, response, until, pause * 3}.Ask(std::move(waited));
          });
  }

  std::string id;
  pb::Payment* response;
  absl::Time until;
  absl::Duration pause = absl::Seconds(1);
};

}  // namespace

void ServeWaitPayment(OwnedCall call, const pb::WaitPaymentRequest& request,
                      pb::Payment* response) {
  AdmitWait(std::move(call), request.id(),
            [&request, response](OwnedCall admitted, const std::string& id) {
              const WaitPastAction past{id, response, WaitUntil(admitted->caller())};
              if (request.past_action()) return past.Ask(std::move(admitted));
              Await(std::move(admitted), kUntilSettled, id, past.until, response,
                    [id, response](OwnedCall waited, bool /*has_changed*/) {
                      FinishWithResource<GetPayment>(std::move(waited), id, response);
                    });
            });
}

void ServeWaitRefund(OwnedCall call, const pb::WaitRefundRequest& request, pb::Refund* response) {
  AdmitWait(std::move(call), request.id(), [response](OwnedCall admitted, const std::string& id) {
    const absl::Time until = WaitUntil(admitted->caller());
    Await(std::move(admitted), kUntilRefundSettled, id, until, /*payment=*/nullptr,
          [id, response](OwnedCall waited, bool /*has_changed*/) {
            FinishWithResource<GetRefund>(std::move(waited), id, response);
          });
  });
}

}  // namespace oncepay
