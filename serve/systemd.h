#pragma once

/* Tells the service manager, if one has asked, as sd_notify(3) does. */
void mr_notify_systemd(const char *state);
