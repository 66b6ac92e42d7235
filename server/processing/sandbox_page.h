#pragma once

#include "postgres/readers.h"
#include "processing/processing.h"

namespace oncepay {

// Stands in for the bank's page on which a payer authenticates.
WebHandler SandboxAuthenticationPage(const Processing& processing, Readers& readers);

// Stands in for a processor's hosted page.
WebHandler SandboxHostedPage(const Processing& processing, Readers& readers);

}  // namespace oncepay
