#include "processor/sync.h"

#include "processor/discrepancies.h"
#include "processor/hints.h"

namespace oncepay {

std::string NameOfSync(std::string_view processor) { return absl::StrCat(processor, " changes"); }

Passes::Step SyncStep(Pool& pool, const std::string& name, Processor& processor) {
  return [&pool, name, &processor](const Passes::Place& place,
                                   const Errand& errand) -> absl::StatusOr<Continuation> {
    ABSL_ASSIGN_OR_RETURN(const Changes changes, processor.FetchChanges(place.cursor, errand));
    ABSL_RETURN_IF_ERROR(pool.Insist([&](Session& session) {
      return session.Transact([&]() -> absl::Status {
        ABSL_RETURN_IF_ERROR(StoreHints(session, name, changes.hints));
        if (!changes.next.has_more && place.now - place.synced_at > processor.ChangesKeptFor()) {
          ABSL_RETURN_IF_ERROR(RecordDiscrepancy(
              session, {{"changes_missed", "since " + ToRfc3339(place.synced_at)}, name}));
        }
        return absl::OkStatus();
      });
    }));
    return changes.next;
  };
}

}  // namespace oncepay
