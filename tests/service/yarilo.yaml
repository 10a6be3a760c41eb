# A mail server's whole file: every key that yarilo has under fts:, at its default where one starts,
# among sections and keys that are not ours.
mode: single
log:
  level: info
tls:
  enabled: false
services:
  imap: {enabled: true, listen: ":143"}
protocol:
  imap:
    imap_max_line_length: 65536
    imap_special_use_defaults: {Sent: '\Sent', Junk: '\Junk', Trash: '\Trash'}
  lmtp:
    enabled: true
storage:
  mailbox: maildir
  maildir_root: /var/mail/vhosts
  mail_home_template: "%d/%u"
  mail_path: ""
  index_dir: ""
  control_dir: ""
  mdbox_rotate_size: 10M
namespaces:
  - {type: personal, prefix: "", separator: ".", inbox: true}
  - {type: shared, prefix: "Shared.", separator: "."}
internal_tls:
  enabled: false
  cert: ""
  key: ""
  ca: ""
  server_name: ""
locks_client:
  mode: remote
  endpoints: ["localhost:9104"]
telemetry:
  listen: ":8080"
fts:
  enabled: true # fts
  fts_engine: flatcurve
  fts_mode: remote
  fts_addr: ""
  fts_listen: ":9106"
  fts_allow_networks: [127.0.0.1] # the one line that yarilo does not have
  fts_auth_master_addr: ""
  fts_storage_type: local
  fts_index_root: "posix:prefix=%h/fts/"
  fts_max_conns: 4
  fts_index_workers: 1
  fts_commit_limit: 500
  fts_prefetch_depth: 1
  fts_prefetch_max_bytes: "32M"
  fts_autoindex: false
  fts_autoindex_max_recent_msgs: 0
  fts_autoindex_exclude: []
  fts_message_max_size: "0"
  fts_header_includes: []
  fts_header_excludes: []
  fts_search: true
  fts_search_read_fallback: true
  fts_search_strict: false
  fts_search_add_missing: body-search-only
  fts_search_timeout_secs: 30
  languages: [en]
  language_filters: [lowercase, stopwords, snowball]
  fts_language_filters_override: {}
  fts_language_tokenizer_generic_token_maxlen: 0
  fts_language_tokenizer_address_token_maxlen: 0
  fts_language_tokenizer_generic_algorithm: simple
  fts_language_tokenizer_generic_wb5a: false
  fts_language_tokenizer_generic_explicit_prefix: false
  fts_detection_sample_bytes: "0"
  fts_detection_min_runes: 0
  fts_dedup_body_parts: false
  fts_decoder_driver: none
  fts_decoder_script_addr: ""
  fts_decoder_tika_url: ""
  fts_decoder_max_attempts: 0
  fts_decoder_max_size: "0"
  fts_decoder_timeout_secs: 30
  fts_flatcurve_commit_limit: 500
  fts_flatcurve_rotate_count: 5000
  fts_flatcurve_rotate_time: 5000
  fts_flatcurve_optimize_limit: 10
  fts_flatcurve_min_term_size: 2
  fts_flatcurve_prefix_search: "yes"
  fts_flatcurve_substring_search: false
