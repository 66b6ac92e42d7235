#pragma once

#include <string>
#include <vector>

#include "payments/rows.h"
#include "processor/processor.h"

namespace oncepay {

struct Referenced {
  OwnedId payment;
  std::string status;
};

// The payments that a processor knows by these ids, whoever's they are.
absl::StatusOr<absl::flat_hash_map<std::string, Referenced>> FindByReference(
    Session& session, std::string_view processor, const std::vector<std::string>& references);

// Within a transaction, asks for a look at each of our payments of which a hint has news. One that
// has been stored before asks for none.
absl::Status StoreHints(Session& session, const std::string& processor,
                        const std::vector<Hint>& hints);

}  // namespace oncepay
