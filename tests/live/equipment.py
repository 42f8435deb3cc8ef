"""Settings that give a real startd made-up GPUs, or attributes of its own."""

from tests.live.process import new_folder


def advertising(**attributes):
    return {"STARTD_ATTRS": " ".join(attributes), **attributes}


def with_gpus(*capabilities):
    names = [f"GPU-a{number}" for number in range(len(capabilities))]
    lines = [f'DetectedGPUs = "{", ".join(names)}"']
    lines += [
        f'{name.replace("-", "_")} = [Id = "{name}"; Capability = {capability}; GlobalMemoryMb = 16000]'
        for name, capability in zip(names, capabilities, strict=True)
    ]
    inventory = new_folder("gpus") / "inventory"
    inventory.write_text("\n".join(lines) + "\n")
    return {"MACHINE_RESOURCE_INVENTORY_GPUs": f"/bin/cat {inventory}"}
