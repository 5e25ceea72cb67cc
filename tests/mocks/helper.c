/* A DLL that the mock runtime needs, as the real one needs comgr. */
int mock_helper(void) { return 0; }
