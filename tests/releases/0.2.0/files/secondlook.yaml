{
 "providers": {
  "script": {
   "protocol": "replay",
   "scripts": [
    {
     "replies": [
      {
       "calls": [
        {
         "tool": "pay",
         "arguments": {
          "amount": 500
         }
        }
       ]
      },
      {
       "say": "Paid."
      }
     ]
    }
   ]
  }
 }
}