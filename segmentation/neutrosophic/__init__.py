"""The stages of NCARG and NSSLS (Guo, Ashour and Smarandache, 2018). Equation numbers are that paper's."""
