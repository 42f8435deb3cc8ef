machines:
  - name: node[01-03].example.org
    slots: 1
    cpus: 64
    group: compute
  - name: node03.example.org
    status: maintenance
  - {name: gpu1.example.org, slots: 2, cpus: 128, group: gpu}
