#pragma once

// For a processor whose payers go to their bank, and come back, by way of Oncepay.

#include "postgres/readers.h"
#include "processing/processing.h"

namespace oncepay {

// Has the payer's browser post the form that the bank wants.
WebHandler PostPage(Readers& readers);
// Passes on to the processor what the browser has brought, and sends the payer back to the shop.
WebHandler ReturnPage(const Processing& processing, Readers& readers);

}  // namespace oncepay
