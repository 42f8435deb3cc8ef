all:
  vars:
    slots: 1
  children:
    spare:
    condor:
      vars:
        cpus: 64
      children:
        compute:
          hosts:
            node[01:02].example.org:
            node03.example.org:
              status: maintenance
        gpu:
          hosts:
            gpu1.example.org: {slots: 2, cpus: 128}
