#ifndef MR_SERVE_SYSTEMD_H
#define MR_SERVE_SYSTEMD_H

/* Tells the service manager, if one has asked, as sd_notify(3) does. */
void mr_notify_systemd(const char *state);

#endif
