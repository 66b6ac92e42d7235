#pragma once

#include "postgres/readers.h"
#include "processing/processing.h"

namespace oncepay {

// Stands in for the bank's page on which a payer authenticates.
WebHandler SandboxAuthenticationPage(const Processing& processing, Readers& readers);

}  // namespace oncepay
