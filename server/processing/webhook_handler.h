#pragma once

#include "adapters/adapter.h"
#include "jobs/runner.h"
#include "postgres/readers.h"

namespace oncepay {

// Takes the webhooks that a processor sends to `path`, and answers once they are in the inbox.
WebHandler ProcessorWebhookHandler(std::string_view path, const std::string& account,
                                   const Adapter& adapter,
                                   const std::function<ProcessorCredentials()>& credentials,
                                   Readers& readers, JobRunner& jobs);

}  // namespace oncepay
