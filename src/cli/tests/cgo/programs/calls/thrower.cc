extern "C" int from_cxx(int n) {
	try {
		throw n + 1;
	} catch (int thrown) {
		return thrown;
	}
}
