#include "absl/strings/str_cat.h"
#include "api/unary.h"
#include "events/feed.h"

namespace oncepay {
namespace {

// A stream must end soon after its credential is revoked or expires.
constexpr absl::Duration kAuthenticateEvery = absl::Seconds(2);

template <typename Request>
Violations NormalizeCursor(Request& request) {
  Violations violations;
  if (request.after_sequence() < 0) violations.Add("after_sequence", "must not be negative");
  request.set_page_size(PageSize(request.page_size(), violations));
  return violations;
}

// Reads a page, writes it, and reads again; at the end of the feed it waits. Only
// one of these is under way at a time, so it needs no lock.
class Watcher {
 public:
  static void Start(OwnedCall arrived, const pb::WatchEventsRequest& given, pb::Event* /*unused*/) {
    pb::WatchEventsRequest request = given;
    const absl::Status refusal = NormalizeCursor(request).ToStatus();
    Admit(std::move(arrived), {.waits = 1}, [=](OwnedCall call) {
      if (!refusal.ok()) return Finish(std::move(call), refusal);
      (new Watcher(std::move(call), request))->Read();
    });
  }

 private:
  Watcher(OwnedCall call, const pb::WatchEventsRequest& request)
      : call_(std::move(call)),
        cursor_(request.after_sequence()),
        page_size_(std::min(request.page_size(), limits::kDefaultPageSize)) {}

  void End(const absl::Status& status) {
    Finish(std::move(call_), status);
    delete this;
  }

  // The same instant for all watchers, so that they begin to wait together.
  static absl::Time NextCheck() {
    return absl::UnixEpoch() + absl::Ceil(absl::Now() - absl::UnixEpoch(), kAuthenticateEvery);
  }

  void IfStillAllowed(void (Watcher::*next)()) {
    if (absl::Now() < check_at_) return (this->*next)();
    if (call_->transport().IsTooOld()) {
      return End(CallerError(absl::StatusCode::kUnavailable, "CONNECTION_TOO_OLD",
                             "The connection has reached its greatest age. Send the call again."));
    }
    check_at_ = NextCheck();
    // So that a connection with a watch does not count as idle.
    call_->transport().NoteAuthenticated(call_->caller().user);
    call_->Authenticate([this, next](const absl::StatusOr<Identity>& user) {
      if (user.ok() && user->user != call_->identity().user)
        return End(InvalidCredential("You no longer act for this user."));
      user.ok() ? (this->*next)() : End(user.status());
    });
  }

  void Read() {
    // At first, the cursor may lie among events that have no number yet.
    const auto list = started_ || cursor_ == 0 ? &Feed::ListNumbered : &Feed::List;
    (call_->backend().feed.*list)(
        call_->CallerFrom(absl::Now()), {cursor_, page_size_, limits::kWatchBufferBytes},
        [this](absl::StatusOr<pb::ListEventsResponse> page) {
          if (!page.ok()) return End(page.status());
          if (!page->events().empty()) cursor_ = page->events().rbegin()->sequence();
          const auto next = cursor_ == page->last_sequence() ? &Watcher::Wait : &Watcher::Read;
          // The stream begins only now, so that an error in starting can be retried.
          if (std::exchange(started_, true) && page->events().empty()) return IfStillAllowed(next);
          call_->transport().Write(*std::move(page), [this, next](bool ok) {
            ok ? IfStillAllowed(next) : End(Cancelled());
          });
        });
  }

  void Wait() {
    call_->backend().feed.waiters().Add({call_->caller().user, absl::StrCat(cursor_), check_at_,
                                         [this] { return call_->transport().IsCancelled(); },
                                         [this](const absl::StatusOr<bool>& advanced) {
                                           if (!advanced.ok()) return End(advanced.status());
                                           IfStillAllowed(*advanced ? &Watcher::Read
                                                                    : &Watcher::Wait);
                                         }});
  }

  OwnedCall call_;
  int64_t cursor_;
  const int page_size_;
  absl::Time check_at_ = NextCheck();
  bool started_ = false;
};

void ListEvents(OwnedCall arrived, const pb::ListEventsRequest& request,
                pb::ListEventsResponse* response) {
  pb::ListEventsRequest normalized = request;
  Violations violations = NormalizeCursor(normalized);
  NormalizeOptionalId("payment_id", *normalized.mutable_payment_id(), violations);
  const absl::Status refusal = violations.ToStatus();
  const Feed::Range page{normalized.after_sequence(), normalized.page_size(), limits::kPageBytes,
                         violations.empty() ? normalized.payment_id() : ""};
  Admit(std::move(arrived), {.calls = 1}, [=](OwnedCall call) {
    if (!refusal.ok()) return Finish(std::move(call), refusal);
    const Caller caller = call->caller();
    Feed& feed = call->backend().feed;
    feed.List(caller, page, FinishWith(std::move(call), response));
  });
}

}  // namespace

void AddEventMethods(Handlers& handlers) {
  handlers.Add("/payments.v1.EventService/ListEvents", Scope::kRead, ListEvents);
  handlers.Add("/payments.v1.EventService/WatchEvents", Scope::kRead, Watcher::Start);
}

}  // namespace oncepay
