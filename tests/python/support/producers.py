"""Arrays from libraries that shoal has never heard of: each speaks one protocol and no more."""


class Producer:
    def __init__(self, array):
        self.array = array


class DlpackOnly(Producer):
    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class LegacyDlpackOnly(DlpackOnly):
    """From before DLPack 1.0 and its `max_version`."""

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


class ArrayInterfaceOnly(Producer):
    """Shows the array's CUDA Array Interface, with any `changes` made to it."""

    def __init__(self, array, **changes):
        super().__init__(array)
        self.changes = changes

    @property
    def __cuda_array_interface__(self):
        return self.array.__cuda_array_interface__ | self.changes


def unwrap(array):
    return array.array if isinstance(array, Producer) else array
