from keys.conftest import device, device_image, link_device  # noqa: F401
