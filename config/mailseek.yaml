# A configuration for mailseekd and the mailseek CLI. docs/configuration.md describes every key.
# Keys that are commented out show their defaults.
fts:
  fts_engine: lmdb

  # %u is the user's whole name, %n the part before the @, and %d the domain.
  fts_mail_location: maildir:/var/vmail/%d/%n/Maildir
  fts_index_root: /var/lib/mailseek/users/%d/%n

  # fts_listen: unix:/run/mailseek/mailseek.sock
  # fts_state_dir: /var/lib/mailseek

  # For the Dovecot plugin: remove fts_mail_location, and name the group that may use the socket.
  # fts_listen_group:

  # Started as root, the daemon becomes this account, such as vmail. Under systemd the unit sets it.
  # fts_run_as:

  # A word also matches its other forms in these languages.
  # languages: [en]
  # language_filters: [lowercase, snowball]

  # Folders that are indexed by their first search and not on delivery, such as ['\Junk', 'Lists.*'].
  # fts_autoindex_exclude: []

  # Messages to read ahead. It pays on slow or remote disks.
  # fts_prefetch_depth: 1

  # fts_index_workers: 1
  # fts_search_workers: 2

  # Looks for mail that nobody announced, as in 6h.
  # fts_sweep_interval: 0

  # fts_log_format: plain

# Metrics and probes are off unless this is given.
# telemetry:
#   listen: 127.0.0.1:9107
