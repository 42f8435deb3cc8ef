# An example. Every key may be left out; docs/configuration.md has them all.

# pool: [cm1.example.org, cm2.example.org]   # default: this host's HTCondor configuration
# token_file: /etc/htcondor-exporter/token
# inventories: [/etc/htcondor-exporter/machines.txt]

groups:
  - name: desktops
    machines: ["desk-*"]
    optional: true # may be switched off for the night

# maintenance: ["node[001-016]"]

thresholds:
  ad_stale: 11m # twice the machines' UPDATE_INTERVAL, and a minute
