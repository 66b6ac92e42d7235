#pragma once

// Saved methods as rows. Every change writes its event, and must be within a transaction.

#include "base/errors.h"
#include "domain/observe.h"
#include "payments/rows.h"
#include "payments/v1/saved_method_service.pb.h"

namespace oncepay {

// The tables of events, each with the column that numbers them, in the order in which to erase from
// them: one that is being numbered meanwhile is then found in the second.
inline constexpr std::array kEventTables = {std::pair("pending_events", "serial"),
                                            std::pair("events", "sequence")};

// A job that brings a saved method and its processor into line: it removes a deleted one there, and
// reads any other. Its subject is the method.
inline constexpr std::string_view kMethodJob = "method";

Violations Normalize(pb::ListSavedMethodsRequest& request);
absl::StatusOr<pb::SavedMethod> GetSavedMethod(Session& session, const std::string& user,
                                               const std::string& id);
absl::StatusOr<pb::ListSavedMethodsResponse> ListSavedMethods(
    Session& session, const std::string& user, const pb::ListSavedMethodsRequest& request);

// Deleted ones too.
using KeptMethods = absl::flat_hash_map<OwnedId, KeptMethod>;
absl::StatusOr<KeptMethods> ReadKeptMethods(Session& session, const std::vector<OwnedId>& ids);

absl::Status KeepMethod(Session& session, const std::string& user, KeptMethod method,
                        absl::Time now);
// Has the methods read that have these tokens.
absl::Status RefreshMethods(Session& session, const std::string& account,
                            const std::vector<std::string>& tokens);
absl::Status DescribeMethod(Session& session, const OwnedId& id, const pb::MethodSummary& summary);
// What is left of it; nothing if there was none. It leaves the processor alone.
absl::StatusOr<std::optional<pb::SavedMethod>> DeleteMethod(Session& session, const OwnedId& id,
                                                            std::string_view actor);

}  // namespace oncepay
