# The exporter's settings. Every key may be left out; configuration.md in the manual has them all.
# After a change: systemctl reload htcondor-exporter

# pool: [cm1.example.org, cm2.example.org]   # default: this host's HTCondor configuration
# token_file: /etc/htcondor-exporter/token   # getting-started.md in the manual makes one
# inventories: [/etc/htcondor-exporter/machines.txt]

# groups:
#   - name: desktops
#     machines: ["desk-*"]
#     optional: true # may be switched off for the night

web:
  listen_address: ":19618" # every interface; "127.0.0.1:19618" keeps it to this host
