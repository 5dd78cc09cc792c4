import pytest

from duework_core.channels.addresses import is_allowed


@pytest.mark.parametrize("address", ["8.8.8.8", "2606:4700::1111", "::ffff:8.8.8.8"])
def test_public_address_is_allowed_only_with_tls(address):
    assert is_allowed(address, tls=True, private_ranges="")
    assert not is_allowed(address, tls=False, private_ranges="0.0.0.0/0,::/0")


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.0.0.1", "172.16.0.1", "192.168.1.1", "100.64.0.1", "0.0.0.0", "192.0.0.8", "198.18.0.1"),
        *("224.0.0.1", "255.255.255.255", "::", "::1", "fc00::1", "ff0e::1", "fe80::1%eth0", "fec0::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "2001:0:a00:1::1"),
    ],
)
def test_other_address_is_refused(address):
    assert not is_allowed(address, tls=True, private_ranges="")


def test_parameter_opens_only_its_ranges():
    assert is_allowed("10.1.0.5", tls=True, private_ranges="10.1.0.0/16")
    assert not is_allowed("10.2.0.5", tls=True, private_ranges="10.1.0.0/16")


@pytest.mark.parametrize("address", ["169.254.169.254", "::ffff:169.254.169.254", "169.254.170.2", "fd00:ec2::254"])
def test_no_parameter_opens_a_metadata_address(address):
    assert not is_allowed(address, tls=True, private_ranges="0.0.0.0/0,::/0")
