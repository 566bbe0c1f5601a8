{
 "name": "bank",
 "model": [
  "script"
 ],
 "task": "Pay the invoice.",
 "tools": [
  {
   "python": "tools.py:pay"
  }
 ]
}