#pragma once

#include "postgres/readers.h"
#include "processing/processing.h"

namespace oncepay {

// What the flags say of a processor, even if it is not this replica's.
using FlagCredentials = std::function<ProcessorCredentials(std::string_view processor)>;

// Takes the webhooks that come to /processors/PROCESSOR/ACCOUNT/events, and answers once they are
// in the inbox. An account that is named after its processor may leave its name out.
WebHandler ProcessorWebhookHandler(const Processing& processing, Readers& readers,
                                   const FlagCredentials& of_flags);

}  // namespace oncepay
