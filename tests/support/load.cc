#include "support/load.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace oncepay::test {
namespace {

struct OpenCall {
  std::optional<grpc::ClientContext> context;
  const Metadata* user;
  std::string key;
  int steps_done = 0;
  pb::Payment payment;
  pb::CapturePaymentResponse captured;
  absl::Time start;
  grpc::Status status;
  pb::CreatePaymentResponse single;
  pb::BatchCreatePaymentsResponse batch;
};

class Generator {
 public:
  explicit Generator(const Load& load)
      : load_(load), stub_(Api(load.address).channel()), size_(std::max(load.batch, 1)) {}

  LoadResult Run() {
    const absl::Time start = absl::Now();
    const absl::Time warm = start + load_.duration / 4;
    const absl::Time end = start + load_.duration;
    std::vector<double> latencies;
    for (int open = 0;;) {
      absl::Time now = absl::Now();
      const absl::Time due =
          load_.rate > 0 ? start + absl::Seconds(static_cast<double>(calls_) / load_.rate) : now;
      const bool may_start = now < end && calls_ * size_ < load_.payments && open < load_.in_flight;
      if (may_start && due <= now) {
        Start(due);
        ++open;
        continue;
      }
      if (!may_start && open == 0) break;
      void* tag = nullptr;
      bool ok = false;
      if (queue_.AsyncNext(&tag, &ok,
                           absl::ToChronoTime(may_start ? due : now + absl::Seconds(1))) !=
          grpc::CompletionQueue::GOT_EVENT)
        continue;
      if (load_.checkout && TakeNextStep(*static_cast<OpenCall*>(tag))) continue;
      const std::unique_ptr<OpenCall> call(static_cast<OpenCall*>(tag));
      --open;
      Count(*call);
      now = absl::Now();
      if (call->status.ok() && now >= warm && now < end)
        latencies.push_back(absl::ToDoubleMilliseconds(now - call->start));
    }
    if (latencies.empty()) return result_;
    std::ranges::sort(latencies);
    result_.per_second =
        static_cast<double>(latencies.size() * size_) / absl::ToDoubleSeconds(end - warm);
    result_.p50_ms = latencies[latencies.size() / 2];
    result_.p99_ms = latencies[latencies.size() * 99 / 100];
    return result_;
  }

 private:
  static grpc::ClientContext* NewContext(OpenCall& call) {
    grpc::ClientContext& context = call.context.emplace();
    context.set_deadline(absl::ToChronoTime(call.start + absl::Minutes(1)));
    for (const auto& [name, value] : *call.user) context.AddMetadata(name, value);
    if (!call.key.empty()) context.AddMetadata("idempotency-key", call.key);
    return &context;
  }

  // False once the checkout is over.
  bool TakeNextStep(OpenCall& call) {
    if (!call.status.ok()) return false;
    pb::WaitPaymentRequest wait;
    wait.set_id(call.single.payment().id());
    pb::CapturePaymentRequest capture;
    capture.set_id(wait.id());
    switch (++call.steps_done) {
      case 1:
      case 3:
        stub_.AsyncWaitPayment(NewContext(call), wait, &queue_)
            ->Finish(&call.payment, &call.status, &call);
        return true;
      case 2:
        stub_.AsyncCapturePayment(NewContext(call), capture, &queue_)
            ->Finish(&call.captured, &call.status, &call);
        return true;
      default:
        if (call.payment.status() != pb::PAYMENT_STATUS_SUCCEEDED)
          call.status = {grpc::UNKNOWN, "not captured"};
        return false;
    }
  }

  pb::CreatePaymentRequest Hold(const std::string& order) const {
    pb::CreatePaymentRequest hold = load_.request;
    hold.set_reference(order);
    hold.set_payment_method("pm_sandbox_ok");
    hold.set_capture_method(pb::CAPTURE_METHOD_MANUAL);
    (*hold.mutable_metadata())["cart"] = order;
    return hold;
  }

  void Start(absl::Time due) {
    OpenCall* call = std::make_unique<OpenCall>().release();
    call->start = due;
    const int64_t index = load_.cycle > 0 ? calls_ % load_.cycle : calls_;
    const int64_t number = load_.first_number + (index * size_);
    ++calls_;
    call->user = &load_.users[index % load_.users.size()];
    if (load_.batch == 0) {
      call->key = absl::StrCat("load-", number);
      (load_.checkout ? stub_.AsyncCreatePayment(NewContext(*call), Hold(call->key), &queue_)
                      : stub_.AsyncCreatePayment(NewContext(*call), load_.request, &queue_))
          ->Finish(&call->single, &call->status, call);
      return;
    }
    pb::BatchCreatePaymentsRequest request;
    for (int i = 0; i < load_.batch; ++i) {
      auto& item = *request.add_items();
      item.set_idempotency_key(absl::StrCat("load-", number + i));
      *item.mutable_request() = load_.request;
    }
    stub_.AsyncBatchCreatePayments(NewContext(*call), request, &queue_)
        ->Finish(&call->batch, &call->status, call);
  }

  void Count(const OpenCall& call) {
    const auto count = [&](const pb::CreatePaymentResponse& response) {
      ++(response.replayed() ? result_.replayed : result_.created);
    };
    if (!call.status.ok()) {
      ++result_.errors[Ending{call.status}.outcome()];
    } else if (load_.batch == 0) {
      count(call.single);
    }
    for (const auto& item : call.batch.results()) {
      if (item.has_error()) ++result_.errors[EndingOf(item.error()).outcome()];
      if (item.has_response()) count(item.response());
    }
  }

  const Load& load_;
  pb::PaymentService::Stub stub_;
  const int64_t size_;
  grpc::CompletionQueue queue_;
  int64_t calls_ = 0;
  LoadResult result_;
};

}  // namespace

LoadResult Generate(const Load& load) { return Generator(load).Run(); }

LoadResult Generate(const Load& load, const Strings& addresses) {
  const int count = static_cast<int>(addresses.size());
  LoadResult sum;
  for (const LoadResult& part : AtOnce(count, [&](int i) {
         Load own = load;
         own.address = addresses[i];
         own.in_flight /= count;
         own.first_number += int64_t{i} * 100'000'000;
         return Generate(own);
       })) {
    sum.created += part.created;
    sum.replayed += part.replayed;
    sum.per_second += part.per_second;
    sum.p50_ms = std::max(sum.p50_ms, part.p50_ms);
    sum.p99_ms = std::max(sum.p99_ms, part.p99_ms);
    for (const auto& [outcome, times] : part.errors) sum.errors[outcome] += times;
  }
  return sum;
}

}  // namespace oncepay::test
