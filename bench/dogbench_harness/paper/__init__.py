"""`bench paper`: Tables 1 and 2 and Figure 6 of Souza and Velho, beside ours."""
