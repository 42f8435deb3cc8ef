- targets: ["node01.example.org:9100", "node02.example.org:9100"]
  labels: {group: compute, slots: "1", cpus: "64"}
- targets:
    - node03.example.org:9100
  labels: {group: compute, slots: "1", cpus: "64", status: maintenance}
- targets: ["gpu1.example.org:9100"]
  labels: {group: gpu, slots: "2", cpus: "128"}
