/* The one deadline of all tests, in seconds. It only ends a test that hangs, so it is far longer
 * than any wait takes on a busy machine. The end-to-end tests and the lab read it from here. */
#pragma once

#define TEST_TIMEOUT 300
