#include "support/load.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace oncepay::test {
namespace {

struct OpenCall {
  grpc::ClientContext context;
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
  void Start(absl::Time due) {
    OpenCall* call = std::make_unique<OpenCall>().release();
    call->start = due;
    call->context.set_deadline(absl::ToChronoTime(due + absl::Minutes(1)));
    const int64_t index = load_.cycle > 0 ? calls_ % load_.cycle : calls_;
    const int64_t number = load_.first_number + (index * size_);
    ++calls_;
    for (const auto& [name, value] : load_.users[index % load_.users.size()])
      call->context.AddMetadata(name, value);
    if (load_.batch == 0) {
      call->context.AddMetadata("idempotency-key", absl::StrCat("load-", number));
      stub_.AsyncCreatePayment(&call->context, load_.request, &queue_)
          ->Finish(&call->single, &call->status, call);
      return;
    }
    pb::BatchCreatePaymentsRequest request;
    for (int i = 0; i < load_.batch; ++i) {
      auto& item = *request.add_items();
      item.set_idempotency_key(absl::StrCat("load-", number + i));
      *item.mutable_request() = load_.request;
    }
    stub_.AsyncBatchCreatePayments(&call->context, request, &queue_)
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

}  // namespace oncepay::test
